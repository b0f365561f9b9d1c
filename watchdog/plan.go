package watchdog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"pantheon/harness"
	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/launch"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
	"pantheon/internal/upkeep/versions"
)

// replanInterval is how soon a change to the Markdown, the program or a folder is noticed.
const replanInterval = time.Second

// plan is the configuration as it applies to one persona on this machine now.
type plan struct {
	at       time.Time
	config   *config.Config
	persona  config.Persona
	removed  bool
	down     bool
	unusable bool
	hookless bool
	markdown string // its version; empty while a file is missing
	jobs     heartbeat.Settings
	place    *job.Place
	agent    agent.Agent
	env      config.Variables
	use      versions.Use
	choice   versions.Choice
	own      mcpconfig.File // its last good mcp_config
	login    agent.Login
	day      string
	policyAt time.Time
	spec     home.Spec
	stale    bool // spec has yet to be written
}

func (p plan) configured(l *loop) persona.Configured {
	traits := l.running().Traits()
	return persona.Configured{
		Settle: traits.Settle, NoStash: !traits.Stashes,
		Harness: p.markdown, Trust: p.persona.TrustWorkspace, Bypass: p.persona.PermissionMode == config.BypassPermissions,
		Down: p.down || l.keeper.shutDown, Removed: p.removed, Unusable: p.unusable, Outdated: l.outdated(), Hookless: p.hookless,
		Jobs: p.jobs, Require: p.persona.Tools.Require,
		OwnApprovals: len(p.persona.Channels) > 0, ApprovalLimit: p.persona.Limits.Approval, HangLimit: p.persona.Limits.Hang,
		PerThread: p.persona.PerThread, Memory: p.persona.Memory,
		AgentVersion: p.choice.Version, Unproven: !p.choice.Proven,
		Size: l.size(), Login: p.login.Stamp, Stagger: l.stagger(), Day: p.day, DailyTurns: p.persona.Limits.DailyTurns,
	}
}

// running is the agent in the pane, which is the old one for a while after that setting has changed.
func (l *loop) running() agent.Agent {
	program, err := agents.Named(cmp.Or(l.runner.Kind, l.plan.spec.Agent))
	if err != nil {
		program, _ = agents.Named(config.DefaultAgent)
	}
	return program
}

// outdated is false while the new settings cannot be launched: the old process is better than none.
func (l *loop) outdated() bool {
	return l.runner.Launch != "" && l.plan.spec.Fingerprint != "" && l.runner.Fingerprint != l.plan.spec.Fingerprint && !l.plan.unusable && !l.plan.removed
}

// replan checks what the persona needs, and keeps its launch specification current.
func (l *loop) replan(ctx context.Context) error {
	current := l.daemon.roster.config.Load()
	if current == nil || current == l.plan.config && time.Since(l.plan.at) < replanInterval {
		return nil
	}
	p, err := current.Persona(l.name)
	changed := current != l.plan.config
	l.plan.at, l.plan.config, l.plan.down = time.Now(), current, l.folder.IsDown()
	if l.plan.removed = err != nil; l.plan.removed {
		return l.recallSpec()
	}
	l.plan.persona = p
	if l.plan.agent, err = agents.Named(p.Agent); err != nil {
		return err
	}
	if changed {
		l.plan.env = launch.Environment(l.daemon.home, p, l.plan.agent)
	}
	l.plan.login, l.plan.day = l.plan.agent.Login(l.plan.env), time.Now().In(current.Location).Format(time.DateOnly)
	if err := l.planJobs(ctx, changed); err != nil {
		return err
	}
	_, err = os.Stat(l.daemon.home.Binary())
	l.plan.hookless = err != nil
	var markdownErr error
	l.plan.markdown, markdownErr = launch.MarkdownVersion(p)
	program, programErr := launch.FindProgram(p.Command, l.plan.env["PATH"])
	l.chooseVersion(ctx, program)
	workspaceErr := launch.CheckFolders("workspace", p.Workspace)
	own, ownErr := launch.OwnServers(p)
	if ownErr == nil && launch.Fingerprint(p, own) != launch.Fingerprint(p, l.plan.own) {
		l.plan.own, changed = own, true
	}
	if err := l.planPolicy(changed); err != nil {
		return err
	}
	l.plan.unusable = cmp.Or(markdownErr, workspaceErr, ownErr) != nil || l.plan.choice.Program == ""
	for code, err := range map[string]error{
		"harness_missing": markdownErr, "program_missing": programErr, "mcp_config": ownErr,
		"workspace_missing": workspaceErr, "folder_missing": launch.CheckFolders("dirs", p.Dirs...),
	} {
		text := ""
		if err != nil {
			text = fmt.Sprintf("%s: %v in %s.", l.name, err, l.daemon.home.Config())
		}
		l.warnings.Set(l.log, code, text)
	}
	if changed || l.plan.choice.Program != l.plan.spec.Program || l.plan.choice.Kept != l.plan.spec.Kept {
		l.plan.stale = true
	}
	if !l.plan.stale || l.plan.unusable {
		return nil
	}
	l.plan.stale = false
	return l.writeSpec()
}

// recallSpec lets a watchdog that never knew a removed persona watch its last turn.
func (l *loop) recallSpec() (err error) {
	if l.plan.agent == nil {
		l.plan.spec, _ = l.folder.Spec().Read()
		l.plan.agent, err = agents.Named(cmp.Or(l.plan.spec.Agent, config.DefaultAgent))
	}
	return err
}

func (l *loop) writeSpec() error {
	p := l.plan.persona
	var all []harness.Persona
	for _, other := range l.plan.config.Personas {
		all = append(all, harness.Persona{Name: other.Name, Description: other.Description})
	}
	command, err := l.plan.agent.Command(agent.Launch{
		Persona: p, Servers: launch.WithBuiltIn(l.daemon.home, l.plan.own), Folder: string(l.folder), Env: l.plan.env,
		Inbox: l.folder.Inbox(), AutoMemory: l.folder.AutoMemory(), Briefing: harness.Briefing(l.name, all),
		Hook:     `"$` + home.EnvHome + `/bin/pantheon" hook ` + p.Agent,
		Pantheon: l.daemon.home.Binary(), Identity: []string{home.EnvHome, home.EnvPersona, home.EnvLaunch},
	})
	if err != nil {
		return err
	}
	for _, file := range command.Files {
		if err := home.WriteFileAndFolder(file.Path, file.Content); err != nil {
			return err
		}
	}
	env := config.Variables{}
	maps.Copy(env, command.Env)
	maps.Copy(env, l.plan.env)
	l.plan.spec = home.Spec{
		Fingerprint: launch.Fingerprint(p, l.plan.own) + command.Fixed, Agent: p.Agent,
		Dir: p.Workspace, Program: l.plan.choice.Program, Kept: l.plan.choice.Kept, Args: command.Args, ResumeArgs: command.ResumeArgs,
		Env: launch.EnvList(env), Secrets: slices.Sorted(maps.Keys(p.Secrets)),
	}
	for name := range p.Env {
		if slices.ContainsFunc([]string{"TOKEN", "KEY", "SECRET", "PASSWORD"}, func(word string) bool { return strings.Contains(name, word) }) {
			l.plan.spec.Secrets = append(l.plan.spec.Secrets, name)
		}
	}
	return l.folder.Spec().Write(l.plan.spec)
}
