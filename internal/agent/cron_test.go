package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/agent"
)

// The name of a session's job is stored with its runs, and a job that the model registers again is recognised by it.
// So these names, which are those of release 41f0b84, must not change.
func TestNamesOfASessionsJobsAreThoseOfTheRelease(t *testing.T) {
	const weekdays = "cron-28ecd3"
	for _, c := range []struct {
		name string
		cron agent.Cron
		want string
	}{
		{
			name: "recurring",
			cron: agent.Cron{Schedule: "0 7 * * 1-5", Prompt: "Plan the day", Recurring: true},
			want: weekdays,
		},
		{
			name: "the same job, spelled and spaced differently",
			cron: agent.Cron{Schedule: "00 7 * * mon-fri", Prompt: " Plan  the\nday ", Recurring: true},
			want: weekdays,
		},
		{
			name: "the same job, with an id and durable",
			cron: agent.Cron{ID: "0a1b2c3d", Schedule: "0 7 * * 1-5", Prompt: "Plan the day", Recurring: true, Durable: true},
			want: weekdays,
		},
		{
			name: "once",
			cron: agent.Cron{Schedule: "0 7 * * 1-5", Prompt: "Plan the day"},
			want: "cron-ce7a25",
		},
		{
			name: "steps, and a prompt in Korean",
			cron: agent.Cron{Schedule: "*/15 9-17 1,15 */3 *", Prompt: "메일 확인", Recurring: true},
			want: "cron-57bf93",
		},
		{
			name: "a schedule that Pantheon cannot read",
			cron: agent.Cron{Schedule: "now and then", Prompt: "Plan the day", Recurring: true},
			want: "cron-9f6fd8",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, c.cron.Name())
		})
	}
}
