package watchdog

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	agents "pantheon/internal/agent/all"
	chats "pantheon/internal/chat/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/persona"
	"pantheon/internal/switchboard"
)

func (d *daemon) newSwitchboard() *switchboard.Switchboard {
	return switchboard.New(switchboard.Options{
		Store: d.store, Exchange: d.exchange, Home: d.home, Log: d.log, Personas: d, Open: chats.Open, Timing: switchboard.RealTiming, Now: time.Now,
	})
}

func (d *daemon) Arrived(name string) { d.loopOf(name).messageArrived() }

// WhyWaiting is read by guests too, so it names no path and quotes no screen.
func (d *daemon) WhyWaiting(name string) (why string, long bool) {
	report := d.loopOf(name).published.Load()
	if report.limit != "" && report.State != persona.StatusStopped {
		return report.limit, true
	}
	return whyWaiting(name, report), false
}

func whyWaiting(name string, report *report) string {
	held := func(holds ...persona.Hold) bool {
		return slices.ContainsFunc(report.Holds, func(hold persona.Hold) bool { return slices.Contains(holds, hold) })
	}
	switch {
	case report.State == persona.StatusStopped:
		return name + " is stopped, until `pantheon up` is run"
	case report.State == persona.StatusBackoff:
		return name + "'s agent keeps ending, and is being started again"
	case report.lacking() != "":
		return name + " needs an MCP server that is not connected: " + report.lacking()
	case held(persona.HoldTask):
		return name + " is waiting for a background task in another thread"
	case len(report.requests) > 0:
		return name + " waits for an owner's approval"
	case held(persona.HoldPoisoned):
		return "the model refuses " + name + "'s conversation, which an owner must replace"
	case held(persona.HoldDialog):
		return name + " has a question open at its terminal, which an owner must answer"
	case report.State == persona.StatusBlocked:
		return name + " needs an owner's help (`pantheon status` says with what)"
	case report.State == persona.StatusStarting:
		return name + " is starting"
	case held(persona.HoldTyping, persona.HoldDraft, persona.HoldMode):
		return "somebody is using " + name + "'s terminal"
	}
	return name + " is busy with earlier work"
}

func (d *daemon) Choose(ctx context.Context, through config.Persona, among []config.Persona, text string) (string, error) {
	through, _ = d.roster.config.Load().Router(through) // the configuration has checked that there is one
	program, err := agents.Named(through.Agent)
	if err != nil {
		return "", err
	}
	env := launch.Environment(d.home, through, program)
	delete(env, home.EnvPersona) // the call is no part of that persona's session
	call := switchboard.RouterCall{Agent: program, Dir: d.home.Router(), Env: launch.EnvList(env)}
	if spec, _ := d.home.Persona(through.Name).Spec().Read(); spec.Agent == through.Agent {
		call.Program = spec.Executable() // a version that is held back would break the router too
	} else if call.Program, err = launch.FindProgram(through.Command, env["PATH"]); err != nil {
		return "", err
	}
	if err := os.MkdirAll(call.Dir, 0o700); err != nil {
		return "", err
	}
	return call.Choose(ctx, among, text)
}

func refusePersona(caller string) error {
	if caller != "" {
		return control.WrongCall(errors.New("a persona cannot pair or unpair an owner: a person does that in a shell of their own"))
	}
	return nil
}

func (d *daemon) PairingCode(ctx context.Context, caller string) (code control.PairingCode, err error) {
	if err := refusePersona(caller); err != nil {
		return code, err
	}
	_ = d.reload(true) // a bad edit is a warning already
	if !slices.ContainsFunc(d.roster.config.Load().Personas, func(p config.Persona) bool {
		return slices.ContainsFunc(p.Bots, func(bot config.Bot) bool { return !bot.SendOnly })
	}) {
		return code, control.WrongCall(errors.New("no bot could hear the code: run `pantheon slack setup NAME` or `pantheon telegram setup NAME`"))
	}
	code.Code, code.Expires, err = d.switchboard.NewCode(ctx)
	return code, err
}

func (d *daemon) Pairings(ctx context.Context) ([]control.Pairing, error) {
	stored, err := d.store.Pairings(ctx)
	all := []control.Pairing{}
	for _, pairing := range stored {
		all = append(all, control.Pairing(pairing))
	}
	return all, err
}

func (d *daemon) Unpair(ctx context.Context, caller, user string) error {
	if err := refusePersona(caller); err != nil {
		return err
	}
	was, err := d.store.Unpair(ctx, user)
	if err == nil && !was {
		return control.WrongCall(errors.New(user + " is not paired: `pantheon pair --list` gives the ids, and other owners are in " + d.home.Config()))
	}
	return err
}
