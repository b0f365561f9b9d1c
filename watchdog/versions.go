package watchdog

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/offline/selftest"
	"pantheon/internal/upkeep/versions"
)

const versionInterval = 5 * time.Second

func (d *daemon) newVersions() *versions.Keeper {
	return &versions.Keeper{
		Home: d.home,
		Tell: d.tellOnce,
		SelfTest: func(ctx context.Context, kind agent.Agent, program string) (control.Check, error) {
			d.log.Info("trying a new version with the self-test", "program", program)
			return selftest.FirstFailure(ctx, d.home.Binary(), kind, program)
		},
	}
}

// watchVersions runs until the daemon stops.
func (d *daemon) watchVersions() {
	for d.pause(versionInterval) {
		uses, complete := d.programUses()
		if !complete {
			continue
		}
		if err := d.versions.Review(d.ctx, uses); err != nil && d.ctx.Err() == nil {
			d.log.Warn("cannot try the agent's new version", "error", err)
		}
	}
}

// programUses is not complete until each persona has published its use. Until then, a review would delete that persona's kept copy.
func (d *daemon) programUses() (uses []versions.Use, complete bool) {
	for _, name := range d.roster.config.Load().Names() {
		use := d.loopOf(name).published.Load().program
		if use.Agent == nil {
			return nil, false
		}
		uses = append(uses, use)
	}
	return uses, true
}

// chooseVersion settles what the next launch starts. installed is empty if the persona's command was not found.
func (l *loop) chooseVersion(ctx context.Context, installed string) {
	p := l.plan.persona
	l.plan.use = versions.Use{Agent: l.plan.agent, Command: p.Command, SearchPath: p.Env["PATH"], Installed: installed, Env: launch.EnvList(l.plan.env)}
	use := l.programUse()
	choice, err := l.daemon.versions.Choose(ctx, use)
	if err != nil && ctx.Err() == nil {
		l.log.Warn("cannot keep the agent's version", "error", err)
	}
	l.plan.use.Answered = use.Answered
	l.plan.choice = choice
}

// programUse adds to the planned use what the running process has shown.
func (l *loop) programUse() versions.Use {
	use := l.plan.use
	use.Answered = false
	if use.Agent != nil && l.State.Process.Live() && l.running() == use.Agent {
		use.Running = versions.Build{Version: l.State.AgentVersion, Stamp: l.runner.ProgramStamp}
		use.Answered = !l.State.OpenedAt.IsZero() && l.State.AnsweredAt.After(l.State.OpenedAt)
	}
	return use
}

// keepFirstVersion plans again at a process's first answer, so that its version is kept before the persona is shown as ready.
func (l *loop) keepFirstVersion(ctx context.Context) error {
	if l.plan.choice.Proven || l.plan.use.Answered || !l.programUse().Answered {
		return nil
	}
	l.plan.at = time.Time{}
	return l.replan(ctx)
}

// agentVersion is that of the running process, or else of the next one.
func (l *loop) agentVersion() string {
	if l.State.Process.Live() {
		return cmp.Or(l.State.AgentVersion, l.plan.choice.Version)
	}
	return l.plan.choice.Version
}

func (l *loop) warnOfVersion() {
	choice, tooOld := l.plan.choice, ""
	if l.plan.agent != nil && l.plan.agent.Traits().TooOld(choice.Version) {
		tooOld = fmt.Sprintf("%s %s", l.plan.agent.Traits().WhyTooOld(choice.Version), l.plan.agent.Traits().Upgrade)
	}
	l.warnings.Set(l.log, "agent_too_old", tooOld)
	l.warnings.Set(l.log, "agent_version", choice.Failure)
}
