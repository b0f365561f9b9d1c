package supervisor

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/persona"
)

// typeIn sends keys or a paste. It gives up when a hook that fired after the last sync may have stopped waiting,
// because the agent could then be showing a dialog. A failure needs no handling: the next capture shows what has happened.
func (l *loop) typeIn(ctx context.Context, what string, send func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, persona.InterlockLimit-l.since(l.syncedAt))
	defer cancel()
	if err := send(ctx); err != nil {
		l.log.Warn("could not "+what, "error", err)
	}
	l.postponeCapture()
}

func (l *loop) press(ctx context.Context, action agent.Action) {
	if action != agent.Submit && action != agent.SubmitSafely {
		l.log.Info("pressing keys", "to", action, "screen", l.view.Title)
	}
	keys := l.runningAgent().Keys(action, l.view)
	l.typeIn(ctx, string(action), func(ctx context.Context) error { return l.terminal().Press(ctx, keys) })
}

// padding matches a pane's long rules, long gaps and empty rows, for which a phone has no room.
var padding = regexp.MustCompile(`([─╌▔]{20})[─╌▔]+|( {4}) {20,}|(\n\n)\n+`)

// Peek returns what a persona's pane shows, without secrets. If that is a dialog, the stamp identifies it for PressKeys.
func (s *Supervisor) Peek(ctx context.Context, name string) (text, stamp string, err error) {
	l, err := s.configuredLoop(name)
	if err != nil {
		return "", "", err
	}
	shown, err := ask(ctx, l, peekRequest{})
	return shown.text, shown.stamp, err
}

type peekRequest struct{}

type shownScreen struct{ text, stamp string }

func (peekRequest) perform(ctx context.Context, l *loop) (shownScreen, error) {
	before, err := l.dialogStamp(ctx)
	if err != nil {
		return shownScreen{}, err
	}
	text, err := l.pane.Text(ctx)
	if err != nil {
		return shownScreen{}, control.UsageError(fmt.Errorf("%s has no pane: `!restart %[1]s` starts it", l.name))
	}
	text = padding.ReplaceAllString(strings.Trim(text, "\n"), "$1$2$3")
	shown := shownScreen{text: l.desired.spec.Redact(text)}
	after, err := l.dialogStamp(ctx)
	if after == before {
		shown.stamp = before
	}
	return shown, err
}

// PressKeys presses an owner's keys, but only on the dialog that Peek gave the stamp for.
func (s *Supervisor) PressKeys(ctx context.Context, name, stamp string, keys []string) error {
	l, err := s.configuredLoop(name)
	if err != nil {
		return err
	}
	_, err = ask(ctx, l, keysRequest{stamp: stamp, keys: keys})
	return err
}

type keysRequest struct {
	stamp string
	keys  []string
}

func (r keysRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	stamp, err := l.dialogStamp(ctx)
	if err != nil {
		return control.Done{}, err
	}
	if stamp == "" {
		return control.Done{}, control.UsageError(errors.New(l.name + " shows no dialog"))
	}
	if stamp != r.stamp {
		return control.Done{}, control.UsageError(fmt.Errorf("that is not the dialog that you last saw: look with `!peek %s`", l.name))
	}
	l.log.Info("pressing an owner's keys", "keys", r.keys, "screen", l.view.Title)
	return control.Done{}, control.UsageError(l.terminal().Press(ctx, r.keys))
}

// dialogStamp captures the pane, and returns a digest that identifies the dialog or panel in view, or "" if there is none.
// The digest includes the last hook's id, so that two dialogs that look alike get different stamps.
func (l *loop) dialogStamp(ctx context.Context) (string, error) {
	if !l.State.Process.Live() {
		return "", nil
	}
	if err := l.capture(ctx); err != nil {
		return "", err
	}
	if l.view.Screen == agent.Prompt || l.view.Content == "" {
		return "", nil
	}
	return launch.Digest(fmt.Append(nil, l.State.Launch, l.LastEvent, l.view.Content)), nil
}
