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

// await waits until a condition holds. It checks less often as time passes, because most checks start a process.
func (w *world) await(what string, holds func() bool) {
	w.t.Helper()
	began := time.Now()
	for !holds() {
		waited := time.Since(began)
		if waited > patience {
			require.FailNow(w.t, "gave up waiting until "+what)
		}
		time.Sleep(min(150*time.Millisecond+waited/8, time.Second))
	}
}

func (w *world) awaitScreen(name, text string) {
	w.t.Helper()
	w.await(name+" shows "+text, func() bool { return strings.Contains(w.run("peek", name).stdout, text) })
}

func (w *world) awaitState(name string, state persona.Status) control.Persona {
	w.t.Helper()
	var status control.Persona
	w.await(name+" is "+string(state), func() bool {
		status = w.status(name)
		return status.State == state
	})
	return status
}

func (w *world) awaitHold(name string, hold persona.Hold) {
	w.t.Helper()
	w.await(name+" is held by "+string(hold), func() bool { return slices.Contains(w.status(name).Holds, hold) })
}

// warningOf returns the text of a persona's warning with this code, or "" if it has none.
func warningOf(status control.Persona, code warning.Code) string {
	for _, raised := range status.Warnings {
		if raised.Code == code {
			return raised.Text
		}
	}
	return ""
}

func (w *world) awaitWarning(name string, code warning.Code) string {
	w.t.Helper()
	var text string
	w.await(name+" warns of "+string(code), func() bool {
		text = warningOf(w.status(name), code)
		return text != ""
	})
	return text
}

func (w *world) awaitNoWarning(name string) {
	w.t.Helper()
	w.await(name+" has no warning", func() bool { return len(w.status(name).Warnings) == 0 })
}

func (w *world) awaitEnd(id string) record {
	w.t.Helper()
	var m record
	w.await("message "+id+" has ended", func() bool {
		m = w.message(id)
		return m.State != "queued" && m.State != "started"
	})
	return m
}

func (w *world) awaitFollowUp(id string) record {
	w.t.Helper()
	var m record
	w.await("message "+id+" has a later result", func() bool {
		m = w.message(id)
		return len(m.FollowUps) > 0
	})
	return m
}

// awaitTurn returns the first request of the first turn whose prompt contains text.
func (w *world) awaitTurn(text string) scripted.Request {
	w.t.Helper()
	w.await("the model is asked "+text, func() bool { return len(w.turns(text)) > 0 })
	return w.turns(text)[0]
}

// awaitTry waits until a message has opened a turn.
func (w *world) awaitTry(id string) {
	w.t.Helper()
	w.awaitTurn(message.HeaderStart(message.ID(id)))
}

// awaitQueued waits until exactly so many messages wait for pm.
func (w *world) awaitQueued(count int) {
	w.t.Helper()
	w.await(fmt.Sprint(count, " messages wait"), func() bool { return w.status("pm").Queued == count })
}

// awaitStates waits until every message has ended, and returns their states, oldest first.
func (w *world) awaitStates() (states []string) {
	w.t.Helper()
	w.await("every message has ended", func() bool {
		states = nil
		for _, m := range w.messages() {
			states = append(states, m.State)
		}
		return !slices.Contains(states, "queued") && !slices.Contains(states, "started")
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
