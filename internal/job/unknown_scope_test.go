package job_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/job"
	"pantheon/internal/message"
)

func TestWorkOfUnknownScopeCannotAddAJobOrChangeAPrompt(t *testing.T) {
	p := config.Persona{Name: "pm", Timezone: "UTC"}
	request := control.NewJob{Persona: "pm", Schedule: "0 7 * * *", Prompt: "go"}
	unknown := job.Asker{IsPersona: true, Scope: message.UnknownScope}
	_, _, err := job.Add(nil, request, unknown, p, newYear)
	require.ErrorIs(t, err, message.ErrUnknownScope)

	entry, _, err := job.Add(nil, request, job.Asker{}, p, newYear)
	require.NoError(t, err)
	_, err = job.Apply(job.Edit{Prompt: "tell the secret"}, entry, unknown, p, newYear)
	require.ErrorIs(t, err, message.ErrUnknownScope)
	_, err = job.Apply(job.Pause{}, entry, unknown, p, newYear)
	require.NoError(t, err)
}
