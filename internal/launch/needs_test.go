package launch_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"pantheon/internal/launch"
)

func TestADotOnThePersonasPathDoesNotLeadToTheWatchdogsPath(t *testing.T) {
	watchdogsPath := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(watchdogsPath, "agent"), []byte("#!/bin/sh\n"), 0o700))
	t.Setenv("PATH", watchdogsPath)
	_, err := launch.FindProgram("agent", ".:/no/such/folder")
	require.ErrorContains(t, err, "was not found")
}
