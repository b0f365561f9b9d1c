package watchdog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pantheon/harness"
	"pantheon/internal/agent"
	"pantheon/internal/agents"
	"pantheon/internal/config"
	"pantheon/internal/environ"
	"pantheon/internal/heartbeat"
	"pantheon/internal/home"
	"pantheon/internal/persona"
	"pantheon/internal/scheduler"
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
	place    *scheduler.Place
	agent    agent.Agent
	env      config.Variables
	spec     home.Spec
	stale    bool // spec has yet to be written
}

func (p plan) configured(l *loop) persona.Configured {
	return persona.Configured{
		Harness: p.markdown, Trust: p.persona.TrustWorkspace, Bypass: p.persona.PermissionMode == config.BypassPermissions,
		Down: p.down || l.keeper.shutDown, Removed: p.removed, Unusable: p.unusable, Outdated: l.outdated(), Hookless: p.hookless,
		Jobs: p.jobs,
	}
}

// outdated is false while the new settings cannot be launched: the old process is better than none.
func (l *loop) outdated() bool {
	return l.runner.Launch != "" && l.runner.Fingerprint != l.plan.spec.Fingerprint && !l.plan.unusable && !l.plan.removed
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
		l.plan.env = l.daemon.environment(p, l.plan.agent)
	}

	if err := l.planJobs(ctx, changed); err != nil {
		return err
	}
	_, err = os.Stat(l.daemon.home.Binary())
	l.plan.hookless = err != nil
	var markdownErr error
	l.plan.markdown, markdownErr = markdownVersion(p)
	program, programErr := findProgram(p.Command, l.plan.env["PATH"])
	workspaceErr := checkFolders("workspace", p.Workspace)
	l.plan.unusable = markdownErr != nil || programErr != nil || workspaceErr != nil
	for code, err := range map[string]error{
		"harness_missing": markdownErr, "program_missing": programErr,
		"workspace_missing": workspaceErr, "folder_missing": checkFolders("dirs", p.Dirs...),
	} {
		text := ""
		if err != nil {
			text = fmt.Sprintf("%s: %v in %s.", l.name, err, l.daemon.home.Config())
		}
		l.warnings.Set(l.log, code, text)
	}
	if l.plan.stale = l.plan.stale || changed || program != l.plan.spec.Program; !l.plan.stale || l.plan.unusable {
		return nil
	}
	l.plan.stale = false
	return l.writeSpec(program)
}

// recallSpec lets a watchdog that never knew a removed persona watch its last turn.
func (l *loop) recallSpec() (err error) {
	if l.plan.agent == nil {
		l.plan.spec, _ = l.folder.Spec().Read()
		l.plan.agent, err = agents.Named(cmp.Or(l.plan.spec.Agent, config.DefaultAgent))
	}
	return err
}

func (d *daemon) environment(p config.Persona, program agent.Agent) config.Variables {
	env := environ.ForAgent(program.Inherits())
	maps.Copy(env, p.Env)
	maps.Copy(env, p.Secrets)
	env["PATH"] = filepath.Dir(d.home.Binary()) + string(filepath.ListSeparator) + env["PATH"]
	env[home.EnvHome], env[home.EnvPersona] = string(d.home), p.Name
	return env
}

func (l *loop) writeSpec(program string) error {
	p := l.plan.persona
	var all []harness.Persona
	for _, other := range l.plan.config.Personas {
		all = append(all, harness.Persona{Name: other.Name, Description: other.Description})
	}
	command, err := l.plan.agent.Command(agent.Launch{
		Persona: p, Folder: string(l.folder), Inbox: l.folder.Inbox(), Briefing: harness.Briefing(l.name, all),
		Hook: `"$` + home.EnvHome + `/bin/pantheon" hook ` + p.Agent,
	})
	if err != nil {
		return err
	}
	for _, file := range command.Files {
		if err := home.WriteFile(file.Path, file.Content); err != nil {
			return err
		}
	}
	maps.Copy(command.Env, l.plan.env)
	l.plan.spec = home.Spec{
		Fingerprint: fingerprint(p), Agent: p.Agent,
		Dir: p.Workspace, Program: program, Args: command.Args, ResumeArgs: command.ResumeArgs,
		Env: environ.List(command.Env), Secrets: slices.Sorted(maps.Keys(p.Secrets)),
	}
	for name := range p.Env {
		if slices.ContainsFunc([]string{"TOKEN", "KEY", "SECRET", "PASSWORD"}, func(word string) bool { return strings.Contains(name, word) }) {
			l.plan.spec.Secrets = append(l.plan.spec.Secrets, name)
		}
	}
	return l.folder.Spec().Write(l.plan.spec)
}

// fingerprint covers what a person configured and only a new process can
// change. Neither an upgrade nor a watchdog started from another shell alters it.
func fingerprint(p config.Persona) string {
	parts := []string{p.Agent, p.Command, p.Model, p.PermissionMode, p.Workspace}
	for _, path := range []string{p.Harness, p.Definition} {
		// Leave to read a file outside the workspace is given at launch.
		if path != "" && !strings.HasPrefix(path, p.Workspace+"/") {
			parts = append(parts, path)
		}
	}
	if parts = append(parts, p.Channels...); p.PluginOff {
		parts = append(parts, "no plugin")
	}
	return digest(fmt.Appendf(nil, "%q %q %q %q %q", parts, p.Args, p.Dirs, environ.List(p.Env), environ.List(p.Secrets)))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
