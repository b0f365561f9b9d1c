package watchdog

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/tmux"
	"pantheon/internal/upkeep/alert"
)

// A phone has no room for a pane's long rules and empty rows.
var padding = regexp.MustCompile(`([─╌▔]{20})[─╌▔]+|( {4}) {20,}|(\n\n)\n+`)

func (d *daemon) Obey(ctx context.Context, command command.Command) string {
	d.log.Info("a command from a chat", "verb", command.Verb, "persona", command.Persona(), "by", command.By)
	return d.console.Obey(ctx, command, d.roster.config.Load().Location)
}

func (d *daemon) Peek(ctx context.Context, name string) (text, stamp string, err error) {
	l, err := d.configured(name)
	if err != nil {
		return "", "", err
	}
	text, err = ask(ctx, l, func(ctx context.Context) (string, error) {
		before := l.dialogStamp(ctx)
		text, err := d.tmux.Text(ctx, tmux.Target(name))
		if err != nil {
			return "", control.WrongCall(fmt.Errorf("%s has no pane: `!restart %[1]s` starts it", name))
		}
		if l.dialogStamp(ctx) == before {
			stamp = before
		}
		return l.plan.spec.Redact(padding.ReplaceAllString(strings.Trim(text, "\n"), "$1$2$3")), nil
	})
	return text, stamp, err
}

// dialogStamp is empty unless the pane shows a dialog. Two that look alike differ by the hook that came between.
func (l *loop) dialogStamp(ctx context.Context) string {
	if !l.State.Process.Live() || l.look(ctx) != nil || l.view.Screen == agent.Prompt || l.view.Content == "" {
		return ""
	}
	return launch.Digest(fmt.Append(nil, l.State.Launch, l.LastEvent, l.view.Content))
}

func (d *daemon) PressKeys(ctx context.Context, name, stamp string, keys []string) error {
	l, err := d.configured(name)
	if err != nil {
		return err
	}
	_, err = ask(ctx, l, func(ctx context.Context) (control.Done, error) {
		switch now := l.dialogStamp(ctx); {
		case now == "":
			return control.Done{}, control.WrongCall(errors.New(name + " shows no dialog"))
		case now != stamp:
			return control.Done{}, control.WrongCall(fmt.Errorf("that is not the dialog that you last saw: look with `!peek %s`", name))
		}
		l.log.Info("pressing an owner's keys", "keys", keys, "screen", l.view.Title)
		if err := l.pane().Press(ctx, keys); err != nil {
			return control.Done{}, control.WrongCall(err)
		}
		return control.Done{}, nil
	})
	return err
}

// alertOwner runs until the daemon stops.
func (d *daemon) alertOwner() {
	alerter := alert.Alerter{Store: d.store, Log: d.log}
	for d.pause(alerter.Interval()) {
		if err := alerter.Step(d.ctx, time.Now(), d.roster.config.Load(), d.quickStatus(nil)); err != nil {
			d.log.Warn("cannot alert the owner", "error", err)
		}
	}
}
