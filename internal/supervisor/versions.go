package supervisor

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/launch"
	"pantheon/internal/upkeep/versions"
	"pantheon/internal/warning"
)

// ReviewVersions has package versions test each new version of an agent, and remove the kept copies that no persona needs.
func (s *Supervisor) ReviewVersions(ctx context.Context) error {
	var uses []versions.Use
	for _, name := range s.Config().Names() {
		use := s.loopOf(name).published.Load().programUse
		if use.Agent == nil {
			return nil // this persona has not reported yet, and a review without it would delete its kept copy
		}
		uses = append(uses, use)
	}
	return s.Versions.Review(ctx, uses)
}

// chooseVersion settles what the next launch starts. installed is empty if the persona's command was not found.
func (l *loop) chooseVersion(ctx context.Context, installed string) {
	d := &l.desired
	d.programUse = versions.Use{
		Persona:    l.name,
		KeysOnly:   d.persona.Delivery == config.KeysDelivery,
		Agent:      d.agent,
		Command:    d.persona.Command,
		SearchPath: d.persona.Env["PATH"],
		Installed:  installed,
		Env:        launch.EnvList(d.env),
	}
	use := l.programUse()
	choice, err := l.supervisor.Versions.Choose(ctx, use)
	if err != nil && ctx.Err() == nil {
		l.log.Warn("cannot keep the agent's version", "error", err)
	}
	d.programUse.Answered = use.Answered
	d.program = choice
}

// programUse adds to the desired use what the running process has shown.
func (l *loop) programUse() versions.Use {
	use := l.desired.programUse
	use.Answered = false
	if use.Agent != nil && l.State.Process.Live() && l.runningAgent() == use.Agent {
		use.Running = versions.Build{Version: l.State.AgentVersion, Stamp: l.runner.ProgramStamp}
		use.Answered = !l.State.OpenedAt.IsZero() && l.State.AnsweredAt.After(l.State.OpenedAt)
	}
	return use
}

// keepFirstVersion runs chooseVersion again at a process's first answer, which proves that its version works.
// A copy of that version is thus kept before the persona is shown as ready.
func (l *loop) keepFirstVersion(ctx context.Context) error {
	if l.desired.program.Proven || l.desired.programUse.Answered || !l.programUse().Answered {
		return nil
	}
	l.desired.checkedAt = time.Time{}
	return l.refreshDesired(ctx)
}

// agentVersion returns the version of the running agent, or of the next one if none runs.
func (l *loop) agentVersion() string {
	if l.State.Process.Live() {
		return cmp.Or(l.State.AgentVersion, l.desired.program.Version)
	}
	return l.desired.program.Version
}

func (l *loop) versionWarnings() []warning.Warning {
	d := &l.desired
	if d.agent == nil {
		return nil
	}
	heldBack := d.program.Failure
	heldBack.Code = warning.AgentVersion // a choice without a failure has no code either
	return []warning.Warning{d.program.AgeWarning(d.agent.Traits()), heldBack}
}
