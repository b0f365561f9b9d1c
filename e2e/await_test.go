package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/warning"
)

// await asks less often as it goes on, since most questions start a process.
func (w *world) await(what string, holds func() bool) {
	w.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(min(100*time.Millisecond+time.Since(start)/20, time.Second)) {
		if time.Since(start) > patience {
			require.FailNow(w.t, "gave up waiting until "+what)
		}
	}
}

func (w *world) awaitScreen(name, text string) {
	w.t.Helper()
	w.await(name+" shows "+text, func() bool { return strings.Contains(w.run("peek", name).stdout, text) })
}

func (w *world) awaitState(name string, state persona.Status) control.Persona {
	w.t.Helper()
	var status control.Persona
	w.await(name+" is "+string(state), func() bool { status = w.status(name); return status.State == state })
	return status
}

func (w *world) awaitHold(name string, hold persona.Hold) {
	w.t.Helper()
	w.await(name+" is held by "+string(hold), func() bool { return slices.Contains(w.status(name).Holds, hold) })
}

func warningOf(status control.Persona, code string) string {
	for _, warning := range status.Warnings {
		if string(warning.Code) == code {
			return warning.Text
		}
	}
	return ""
}

func (w *world) awaitWarning(name, code string) string {
	w.t.Helper()
	var text string
	w.await(name+" warns of "+code, func() bool { text = warningOf(w.status(name), code); return text != "" })
	return text
}

func (w *world) awaitNoWarning(name string) {
	w.t.Helper()
	w.await(name+" has no warning", func() bool { return len(w.status(name).Warnings) == 0 })
}

func (w *world) awaitEnd(id string) record {
	w.t.Helper()
	var m record
	w.await("message "+id+" has ended", func() bool { m = w.message(id); return m.State != "queued" && m.State != "started" })
	return m
}

func (w *world) awaitFollowUp(id string) record {
	w.t.Helper()
	var m record
	w.await("message "+id+" has a later result", func() bool { m = w.message(id); return len(m.FollowUps) > 0 })
	return m
}

func (w *world) awaitTurn(text string) scripted.Request {
	w.t.Helper()
	w.await("the model is asked "+text, func() bool { return len(w.turns(text)) > 0 })
	return w.turns(text)[0]
}

func (w *world) awaitTry(id string) {
	w.t.Helper()
	w.awaitTurn(message.HeaderStart(message.ID(id)))
}

func (w *world) awaitQueued(count int) {
	w.t.Helper()
	w.await(fmt.Sprint(count, " messages wait"), func() bool { return w.status("pm").Queued == count })
}

// awaitStates waits until every message has ended, and returns their states, oldest first.
func (w *world) awaitStates() (states []string) {
	w.t.Helper()
	w.await("every message has ended", func() bool {
		states = nil
		for _, m := range decode[[]struct{ State string }](w, w.json("messages")) {
			states = append(states, m.State)
		}
		all := strings.Join(states, " ")
		return !strings.Contains(all, "queued") && !strings.Contains(all, "started")
	})
	return states
}

func (w *world) awaitConversation(name, conversation string) {
	w.t.Helper()
	w.await(name+" is back in its conversation", func() bool {
		status := w.status(name)
		return status.Conversation == conversation && status.State == persona.StatusIdle
	})
}

func (w *world) awaitRequest() control.Request {
	w.t.Helper()
	var open []control.Request
	w.await("a request is open", func() bool {
		open = w.openRequests()
		return len(open) > 0
	})
	return open[0]
}
