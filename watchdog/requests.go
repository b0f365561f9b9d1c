package watchdog

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/control"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

// writeBoard is how a decision reaches the hook that waits for it.
func (l *loop) writeBoard() error {
	board := l.State.Board()
	if reflect.DeepEqual(board, l.board) {
		return nil
	}
	if err := l.folder.Board().Write(board); err != nil {
		return err
	}
	l.board = board
	return nil
}

func (l *loop) lookAtHooks(looked *persona.Looked) {
	for _, request := range l.State.Requests {
		if !proc.ID(request.Hook).Alive() {
			looked.EndedHooks = append(looked.EndedHooks, request.Hook)
		}
	}
}

func (l *loop) warnOfRequests() {
	var lines []string
	for _, request := range l.State.OpenRequests() {
		lines = append(lines, fmt.Sprintf("%s asks to use %s. See `pantheon approvals`, and run `pantheon approve %s` or `pantheon deny %[3]s`; "+
			"or answer in the chat, or in `pantheon attach %[1]s` if that shows a dialog.", l.name, request.Tool, request.ID))
	}
	l.warnings.Set(l.log, "approval", strings.Join(lines, "\n"))
}

func (d *daemon) Approvals(context.Context) (control.Approvals, error) {
	all := control.Approvals{Requests: []control.Request{}, Rules: []control.Rule{}}
	for _, name := range d.roster.config.Load().Names() {
		report := d.loopOf(name).published.Load()
		for _, request := range report.requests {
			all.Requests = append(all.Requests, control.Request{Persona: name, Request: request.Request, Since: request.At})
		}
		for _, rule := range report.always {
			all.Rules = append(all.Rules, control.Rule{Persona: name, Rule: rule})
		}
	}
	return all, nil
}

var errPersonaDecides = control.WrongCall(errors.New("a persona cannot approve, deny or answer: that is for an owner"))

func (d *daemon) Decide(ctx context.Context, caller string, reply approval.Reply) (control.Done, error) {
	if caller != "" {
		return control.Done{}, errPersonaDecides
	}
	return d.DecideAs(ctx, ownerName(), reply)
}

func (d *daemon) DecideAs(ctx context.Context, by string, reply approval.Reply) (control.Done, error) {
	isIt := func(request persona.Request) bool { return request.ID == reply.Request }
	for _, l := range d.allLoops() {
		found := false
		done, err := ask(ctx, l, func(ctx context.Context) (done control.Done, err error) {
			open := l.State.OpenRequests()
			i := slices.IndexFunc(open, isIt)
			if found = i >= 0; !found {
				return done, nil
			}
			decision, err := open[i].Apply(open[i].Decision, reply, by)
			if err != nil {
				return done, control.WrongCall(err)
			}
			if decision.Verdict == approval.Open {
				done.Note = "Noted. Another of its questions is still open."
			}
			l.lookedAt = time.Time{}
			return done, l.apply(ctx, persona.Decided{Request: reply.Request, Decision: decision})
		})
		if found {
			return done, err
		}
	}
	return control.Done{}, control.WrongCall(fmt.Errorf("no request %q is open: it has had its answer, or has lapsed", reply.Request))
}

func (d *daemon) RemoveRule(ctx context.Context, caller string, rule control.Rule) error {
	if caller != "" {
		return errPersonaDecides
	}
	l, err := d.configured(rule.Persona)
	if err != nil {
		return err
	}
	_, err = ask(ctx, l, func(ctx context.Context) (control.Done, error) {
		if !slices.Contains(l.State.Always, rule.Rule) {
			return control.Done{}, control.WrongCall(fmt.Errorf("%s has no rule %q: `pantheon approvals` lists them", rule.Persona, rule.Rule))
		}
		return control.Done{}, l.apply(ctx, persona.RuleRemoved{Rule: rule.Rule})
	})
	return err
}
