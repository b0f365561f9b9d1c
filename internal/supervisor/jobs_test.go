package supervisor_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/job"
)

func TestAFailingLoopHidesNoOtherPersonasJobs(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		_, err := f.AddJob(t.Context(), control.NewJob{Persona: "cto", Name: "review", Schedule: "@daily", Prompt: "go"}, job.Asker{})
		require.NoError(t, err)
		f.breakSpool("pm")

		entries, unlisted := f.AllJobs(t.Context())
		require.Len(t, entries, 1)
		assert.Equal(t, "review", entries[0].Name)
		require.Len(t, unlisted, 1)
		assert.Equal(t, "pm", unlisted[0].Persona)
		assert.Contains(t, unlisted[0].Cause, "not a directory")
	})
}
