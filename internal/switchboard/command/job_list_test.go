package command_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/switchboard/command"
)

// failingCTO is a watchdog that cannot list cto's jobs.
type failingCTO struct{ recorder }

func (f *failingCTO) ListJobs(ctx context.Context, caller string) (control.JobList, error) {
	list, err := f.recorder.ListJobs(ctx, caller)
	list.Unlisted = []control.UnlistedJobs{{Persona: "cto", Cause: "the disk is full"}}
	return list, err
}

func TestAnIncompleteListGivesTheCauseAndNoJobIsGuessed(t *testing.T) {
	const cause = "cto's jobs cannot be listed: the disk is full"
	watchdog := &failingCTO{}
	commands := &command.Commands{Reports: watchdog}
	write := func(text string) string {
		parsed, isCommand := command.Parse(text, personas)
		require.True(t, isCommand, text)
		return commands.Execute(t.Context(), parsed, time.UTC)
	}
	assert.Regexp(t, "(?s)standup.*"+cause, write("!jobs"))
	assert.Equal(t, cause+".", write("!jobs cto"))
	assert.NotContains(t, write("!jobs pm"), cause)

	assert.Contains(t, write("!jobs rm standup"), "Not done: "+cause)
	assert.Empty(t, watchdog.jobCalls)
	assert.Contains(t, write("!jobs rm pm standup"), "Removed")
}
