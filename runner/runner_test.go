package runner

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/home"
)

// folderWithAgent returns a persona's folder whose agent is a shell script that runs in that folder.
// It also hides what the runner prints, which would clear the terminal of whoever runs the test.
func folderWithAgent(t *testing.T, script string) home.Folder {
	t.Helper()
	folder := home.Folder(t.TempDir())
	require.NoError(t, folder.Spec().Write(home.Spec{
		Program: "/bin/sh",
		Args:    []string{"-c", script},
		Dir:     string(folder),
		Env:     []string{"PATH=" + os.Getenv("PATH")},
	}))
	hidden, err := os.Create(folder.Path("output"))
	require.NoError(t, err)
	stdout := os.Stdout
	os.Stdout = hidden
	t.Cleanup(func() {
		os.Stdout = stdout
		assert.NoError(t, hidden.Close())
	})
	return folder
}

func TestTheRunnerRecordsThatItEndsTheAgentBeforeItSendsTheSignal(t *testing.T) {
	// A link keeps the report as it was at the signal, because a write replaces the file.
	// The trap that ignores the signal is inherited by ln, which the runner would otherwise end too.
	folder := folderWithAgent(t, `trap 'trap "" TERM; ln runner.json at-signal.json; exit' TERM; : > ready; while :; do sleep 0.05; done`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := launchOnce(ctx, &terminal{}, folder, nextRun(home.Run{}), &history{})
		ended <- err
	}()
	require.Eventually(t, func() bool {
		_, err := os.Stat(folder.Path("ready"))
		return err == nil
	}, time.Minute, 10*time.Millisecond)

	cancel()
	require.NoError(t, <-ended)

	atSignal, err := home.File[home.Run](folder.Path("at-signal.json")).Read()
	require.NoError(t, err)
	assert.NotZero(t, atSignal.EndingAt)
	assert.Nil(t, atSignal.Exit)
}

func TestAnAgentThatExitsByItselfIsNotRecordedAsEndedByTheRunner(t *testing.T) {
	folder := folderWithAgent(t, "exit 3")

	run, err := launchOnce(t.Context(), &terminal{}, folder, nextRun(home.Run{}), &history{})

	require.NoError(t, err)
	assert.Zero(t, run.EndingAt)
	assert.Equal(t, "exited with status 3", run.Exit.How)
}
