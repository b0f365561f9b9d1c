package command_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/approval"
	"pantheon/internal/control"
	"pantheon/internal/persona"
	"pantheon/internal/switchboard/command"
)

var personas = []string{"pm", "cto"}

// recorder stands for the watchdog, and notes what it is asked to do.
type recorder struct {
	jobRecorder
	calls   []string
	cancels []control.Cancel
	// cancelled and stopped are what it answers.
	cancelled control.Cancelled
	stopped   control.Stopped
}

// RenamedTo says that cto was once called tech.
func (r *recorder) RenamedTo(former string) string { return map[string]string{"tech": "cto"}[former] }

func (r *recorder) Cancel(_ context.Context, request control.Cancel) (control.Cancelled, error) {
	r.cancels = append(r.cancels, request)
	return r.cancelled, nil
}

func (r *recorder) InterruptFromChat(_ context.Context, name, _ string) (control.Stopped, error) {
	r.calls = append(r.calls, "interrupt "+name)
	return r.stopped, nil
}

func (r *recorder) AskAside(_ context.Context, name, _, question string) (string, error) {
	r.calls = append(r.calls, "ask "+name+": "+question)
	return "halfway", nil
}

func (r *recorder) Status(context.Context) (control.Status, error) {
	return control.Status{Personas: []control.Persona{{Name: "pm", State: persona.StatusIdle}, {Name: "cto", State: persona.StatusBusy}}}, nil
}

func (r *recorder) Command(_ context.Context, _, name string, verb control.Verb) (control.Done, error) {
	r.calls = append(r.calls, fmt.Sprint(verb, " ", name))
	return control.Done{}, nil
}

func (r *recorder) Decide(_ context.Context, by string, reply approval.Reply) (control.Done, error) {
	r.calls = append(r.calls, fmt.Sprintf("%s: %s %s %q %q", by, reply.Request, reply.Verdict, reply.Reason, reply.Answers))
	return control.Done{}, nil
}

func (r *recorder) Peek(context.Context, string) (text, stamp string, err error) {
	return "a dialog", "stamp", nil
}

func (r *recorder) PressKeys(_ context.Context, name, stamp string, keys []string) error {
	if stamp != "stamp" {
		return errors.New("that dialog was not seen")
	}
	r.calls = append(r.calls, fmt.Sprint(name, keys))
	return nil
}

// newChat returns a function with which an owner writes to pm.
func newChat(t *testing.T) (write func(owner, text string) string, watchdog *recorder) {
	watchdog = &recorder{}
	commands := &command.Commands{Reports: watchdog, Personas: watchdog}
	return func(owner, text string) string {
		parsed := parse(t, text)
		parsed.By = owner
		parsed.User = "id of " + owner
		parsed.Addressed = "pm"
		return commands.Execute(t.Context(), parsed, time.UTC)
	}, watchdog
}

func TestOtherTextIsLeftToThePersona(t *testing.T) {
	for _, text := range []string{"", "!", "status", "!pm restart the build", "please !stop", "!decide", "!중요 읽어 주세요"} {
		_, isCommand := command.Parse(text, personas)
		assert.False(t, isCommand, text)
	}
}

func TestEachCommandDoesOneThing(t *testing.T) {
	for text, want := range map[string]string{
		"!stop":              "interrupt pm",
		"!Restart @CTO":      "restart cto",
		"!fresh":             "restart-fresh pm",
		"!compact cto":       "compact cto",
		"!approve `R1`":      `first: r1 allow "" []`,
		"!deny r1 너무 위험해":    `first: r1 deny "너무 위험해" []`,
		"!answer r1 the red": `first: r1  "" ["the red"]`,
	} {
		write, watchdog := newChat(t)
		write("first", text)
		assert.Equal(t, []string{want}, watchdog.calls, text)
	}
}

func TestAMisspeltNameDoesNotFallOnTheAddressedPersona(t *testing.T) {
	write, watchdog := newChat(t)
	assert.Contains(t, write("first", "!restart ctoo"), `there is no persona "ctoo"`)
	assert.Empty(t, watchdog.calls)
}

func TestReportsCoverTheNamedPersonaOrAll(t *testing.T) {
	write, _ := newChat(t)
	assert.Regexp(t, "(?s)pm.* is idle.*cto.* is busy", write("first", "!status"))
	assert.NotContains(t, write("first", "!status cto"), "pm")
	assert.Contains(t, write("first", "!jobs"), "standup")
	assert.Equal(t, "There is no job.", write("first", "!jobs cto"))
}

func TestKeysGoOnlyToADialogThatTheSameOwnerHasSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		write, watchdog := newChat(t)
		write("first", "!peek")
		assert.Contains(t, write("second", "!keys Enter"), "was not seen")
		for _, keys := range []string{"", "Enter Down", "C-c", "rm"} {
			assert.Contains(t, write("first", "!keys "+keys), "give up to ten", keys)
		}
		assert.Empty(t, watchdog.calls)
		assert.Contains(t, write("first", "!keys down esc"), "a dialog")
		assert.Equal(t, []string{"pm[Down Escape]"}, watchdog.calls)
	})
}
