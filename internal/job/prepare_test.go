package job_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/job"
)

func TestAWhenProgramIsLookedForOnlyOnThePersonasPath(t *testing.T) {
	const notFound = `its when command failed: "has-news" was not found on the persona's PATH`
	watchdogsPath := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(watchdogsPath, "has-news"), []byte("#!/bin/sh\nexit 0\n"), 0o700))
	t.Setenv("PATH", watchdogsPath)
	for path, reason := range map[string]string{"/no/such/folder": notFound, ".": notFound, "bin": "its when command said no"} {
		guarded := daily("news")
		guarded.When = []string{"has-news"}
		guarded.WhenTimeout = time.Minute
		f := newFixture(t, newYear, guarded)
		require.NoError(t, os.Mkdir(filepath.Join(f.dir, "bin"), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(f.dir, "bin", "has-news"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
		f.clock.Shell = func(string) (job.Shell, bool) { return job.Shell{Dir: f.dir, Env: []string{"PATH=" + path}}, true }
		f.tickAfter(7 * time.Hour)
		runs := f.runs("news")
		require.Len(t, runs, 1, path)
		assert.Equal(t, reason, runs[0].Reason, path)
	}
}
