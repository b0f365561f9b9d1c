package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
)

// outputOf runs a command, and returns its standard output and its error.
func outputOf(t *testing.T, command *cobra.Command, args ...string) (string, error) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	require.NoError(t, err)
	defer file.Close()
	stdout := os.Stdout
	os.Stdout = file
	defer func() { os.Stdout = stdout }()

	command.SilenceUsage = true
	command.SilenceErrors = true
	command.SetArgs(append([]string{}, args...)) // for nil, the command would read the test's own arguments
	commandErr := command.ExecuteContext(t.Context())
	output, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	return string(output), commandErr
}

// onlyRoute answers one route with JSON.
func onlyRoute[Answer any](t *testing.T, pattern string, answer Answer) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { assert.NoError(t, json.NewEncoder(w).Encode(answer)) })
	return mux
}

func TestJobsPrintsAnIncompleteListAndFailsWithTheCause(t *testing.T) {
	a := newApp(t)
	require.NoError(t, a.home.Persona("cto").Create())
	serve(t, a, onlyRoute(t, "GET /v1/job-list", control.JobList{
		Jobs:     []control.Job{{Persona: "cto", Name: "review"}},
		Unlisted: []control.UnlistedJobs{{Persona: "pm", Cause: "the disk is full"}},
	}))
	output, err := outputOf(t, a.jobsCommand())
	assert.Contains(t, output, "review")
	require.EqualError(t, err, "pm's jobs cannot be listed: the disk is full")

	output, err = outputOf(t, a.jobsCommand(), "list", "cto")
	assert.Contains(t, output, "review")
	require.NoError(t, err)
}

func TestJobsFallsBackToTheRouteOfAnOlderWatchdog(t *testing.T) {
	a := newApp(t)
	serve(t, a, onlyRoute(t, "GET /v1/jobs", []control.Job{{Persona: "cto", Name: "review"}}))
	output, err := outputOf(t, a.jobsCommand())
	require.NoError(t, err)
	assert.Contains(t, output, "review")
}
