package awake_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/upkeep/awake"
)

func TestACaffeinateThatEndsIsReportedAndStartedAgainAfterAMinute(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("HOME", dir)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "caffeinate"), []byte("#!/bin/sh\necho started >>\"$HOME/starts\"\nexit 3\n"), 0o700))
	var keeper awake.Keeper
	defer keeper.Stop()
	awaitFailure := func(now time.Time) {
		var err error
		require.Eventually(t, func() bool {
			err = keeper.Step(t.Context(), now, true)
			return err != nil
		}, time.Minute, 10*time.Millisecond)
		require.EqualError(t, err, "caffeinate has ended: exit status 3")
	}
	began := time.Now()
	awaitFailure(began)
	require.NoError(t, keeper.Step(t.Context(), began.Add(59*time.Second), true))
	awaitFailure(began.Add(time.Minute))
	starts, err := os.ReadFile(filepath.Join(dir, "starts"))
	require.NoError(t, err)
	assert.Equal(t, "started\nstarted\n", string(starts))
}
