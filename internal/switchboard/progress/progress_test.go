package progress_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/switchboard/progress"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestWhichWorkShows(t *testing.T) {
	for name, c := range map[string]struct {
		state  message.State
		change func(*progress.Work)
		shows  bool
	}{
		"a turn":                   {message.Started, func(*progress.Work) {}, true},
		"a job":                    {message.Started, func(w *progress.Work) { w.Origin.Route = message.ToReport }, false},
		"an overheard message":     {message.Started, func(w *progress.Work) { w.Overheard = true }, false},
		"a joined message":         {message.Started, func(w *progress.Work) { w.JoinedTo = "first" }, false},
		"just queued again":        {message.Queued, func(w *progress.Work) { w.RequeuedAt = now }, true},
		"queued again long ago":    {message.Queued, func(w *progress.Work) { w.RequeuedAt = now.Add(-time.Hour) }, false},
		"an answered message":      {message.Answered, func(*progress.Work) {}, false},
		"a background task":        {message.Answered, func(w *progress.Work) { w.Tasks = 1 }, true},
		"a stopped message's task": {message.Interrupted, func(w *progress.Work) { w.Tasks = 1 }, false},
		"a task that never ends": {message.Answered, func(w *progress.Work) {
			w.Tasks = 1
			w.EndedAt = now.Add(-2 * time.Hour)
		}, false},
	} {
		var work progress.Work
		work.Origin.Route = message.ToChat
		work.State = c.state
		work.EndedAt = now
		c.change(&work)
		assert.Equal(t, c.shows, work.Shows(now), name)
	}
}

func TestTheTextNamesTheLastStepAndWhatWaits(t *testing.T) {
	work := progress.Work{
		Turn:   persona.TurnActivity{BeganAt: now, LastStep: agent.Step{Action: "reading a file", Detail: "plan.md"}},
		Asked:  []string{"cto", "ops"},
		Queued: 2,
	}
	work.State = message.Started
	work.StartedAt = now.Add(-200 * time.Second)
	work.Direct = true
	assert.Equal(t, "⏳ **Working** · 3 min", work.Headline(now))
	assert.Equal(t, "Thinking, after reading a file: `plan.md`\nWaiting for cto and ops\n2 more messages are waiting\n> One. Two.",
		work.Body(message.Owner, "One.\n\nTwo."))
}
