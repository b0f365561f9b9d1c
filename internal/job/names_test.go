package job

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/message"
)

// A job that is added again without a name is taken for a repeat only if it gets the name that is stored. So if one of
// these names, which are those of release 41f0b84, changes, a harness that adds its jobs at each start doubles them.
func TestAutomaticJobNamesAreThoseOfTheRelease(t *testing.T) {
	const weekdays = "job-4c4c0b"
	// A prompt file must exist, and its path is hashed. Only a relative workspace gives the same path in each run.
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("today.md", []byte("Plan the day"), 0o600))
	plain := config.Persona{Name: "pm", Workspace: "."}
	inSeoul := config.Persona{Name: "pm", Workspace: ".", Timezone: "Asia/Seoul", ReportTo: "slack:C0123"}
	now := time.Date(2030, time.March, 4, 12, 0, 0, 600_000_000, time.FixedZone("CET", 3600))

	for _, c := range []struct {
		name    string
		persona config.Persona
		request control.NewJob
		scope   message.Scope
		want    string
	}{
		{
			name:    "recurring",
			persona: plain,
			request: control.NewJob{Schedule: "0 7 * * mon-fri", Prompt: "Plan the day"},
			want:    weekdays,
		},
		{
			name:    "the same job, spaced differently and with the defaults spelled out",
			persona: plain,
			request: control.NewJob{Schedule: " 0  7 * * mon-fri ", Prompt: "Plan the day", Missed: "run"},
			scope:   message.OwnerScope,
			want:    weekdays,
		},
		{
			name:    "with the persona's zone and place for reports",
			persona: inSeoul,
			request: control.NewJob{Schedule: "0 7 * * mon-fri", Prompt: "Plan the day"},
			want:    "job-758f60",
		},
		{
			name:    "with its own zone and place, and skipping missed runs",
			persona: inSeoul,
			request: control.NewJob{Schedule: "@every 90m", Prompt: "메일 확인", Timezone: "Europe/Berlin", ReportTo: "telegram:12345", Missed: "skip"},
			want:    "job-efb3e1",
		},
		{
			name:    "with a prompt file",
			persona: plain,
			request: control.NewJob{Schedule: "@daily", PromptFile: "today.md"},
			want:    "job-72795c",
		},
		{
			name:    "asked for in a private place",
			persona: inSeoul,
			request: control.NewJob{Schedule: "0 7 * * mon-fri", Prompt: "Plan the day"},
			scope:   message.PrivateScope("slack:U0456"),
			want:    "job-f62ce6",
		},
		{
			name:    "once, at a date",
			persona: inSeoul,
			request: control.NewJob{At: "2030-06-01 09:00", Prompt: "Renew the domain"},
			want:    "job-e74185",
		},
		{
			name:    "once, at a time with another zone's offset",
			persona: inSeoul,
			request: control.NewJob{At: "2030-06-01T09:00:00-04:00", Prompt: "Renew the domain"},
			want:    "job-186fff",
		},
		{
			name:    "once, at a time of day",
			persona: inSeoul,
			request: control.NewJob{At: "09:00", Prompt: "Renew the domain"},
			want:    "job-d3b9a2",
		},
		{
			name:    "once, after a wait",
			persona: plain,
			request: control.NewJob{In: "2h", Prompt: "Renew the domain"},
			want:    "job-efd3e7",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			job, err := New(c.request, c.persona, c.scope, now)
			require.NoError(t, err)
			assert.Equal(t, c.want, job.Name)
		})
	}
}
