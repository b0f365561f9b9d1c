package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/cron"
)

const aJob = "\n[[personas.pm.jobs]]\nname = 'j'\nschedule = '@daily'\nprompt = 'go'\n"

func TestAJobsRunSettingsAreRead(t *testing.T) {
	c, err := load(t, minimal+aJob+"paused = true\ncontext = 'fresh'\nmodel = 'haiku'\nurgent = true\nwhen = ['true']\nwhen_output = true", "")
	require.NoError(t, err)
	job := c.Personas[0].Jobs[0]
	assert.Equal(t, cron.ByPerson, job.Pause.By)
	assert.True(t, job.Fresh)
	assert.Equal(t, "haiku", job.Model)
	assert.True(t, job.Urgent)
	assert.True(t, job.WhenOutput)

	_, err = load(t, minimal+aJob+"runs_in = 'session'\nurgent = true\npaused = true\ncontext = 'shared'", "")
	assert.NoError(t, err)
}

func TestARunSettingThatCannotBeHonouredIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		aJob + "context = 'clean'":                      `use "shared" or "fresh"`,
		aJob + "when_output = true":                     "needs a when command",
		aJob + "runs_in = 'session'\ncontext = 'fresh'": "cannot have a fresh context",
		aJob + "runs_in = 'session'\nmodel = 'haiku'":   "cannot have a model of its own",
		"delivery = 'keys'" + aJob + "model = 'haiku'":  "needs the mod",
		"agent = 'codex'" + aJob + "model = 'mini'":     "codex cannot honour a job's own model",
		"agent = 'gemini'" + aJob + "context = 'fresh'": "gemini cannot honour context",
	} {
		_, err := load(t, minimal+text, "")
		assert.ErrorContains(t, err, want)
	}
}
