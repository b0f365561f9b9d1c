package e2e

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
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
