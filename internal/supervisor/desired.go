package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"pantheon/harness"
	"pantheon/internal/agent"
	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/launch"
	"pantheon/internal/persona"
	"pantheon/internal/persona/heartbeat"
	"pantheon/internal/upkeep/versions"
	"pantheon/internal/warning"
)

const (
	// refreshInterval is how soon a change to the Markdown, the program or a folder is noticed.
	refreshInterval = time.Second
	// staggerGap is the time between two personas' tries after a fault that they share.
	staggerGap = 3 * time.Second
)

// desired is the configuration as it applies to one persona on this machine now.
type desired struct {
	checkedAt time.Time
	config    *config.Config
	persona   config.Persona
	// configuredModel is the configuration's. persona.Model is the one in force, which an owner may have chosen in its place.
	configuredModel string
	mixesModels     bool
	usageReserve    int
	day             string // today's date in the configured zone

	removed  bool // from the configuration
	down     bool
	unusable bool // something that a launch needs is missing
	hookless bool // the program that the hooks call is missing

	agent           agent.Agent
	env             config.Variables
	login           agent.Login
	markdownVersion string         // empty while a file is missing
	ownServers      mcpconfig.File // the last good mcp_config
	policyAt        time.Time
	programUse      versions.Use
	program         versions.Choice

	jobs     heartbeat.Settings
	jobShell *job.Shell

	spec        home.Spec
	specIsStale bool
}

// configured is the event that tells package persona what is desired.
func (l *loop) configured() persona.Configured {
	d, p := &l.desired, &l.desired.persona
	traits := l.runningAgent().Traits()
	return persona.Configured{
		Harness:       d.markdownVersion,
		Trust:         p.TrustWorkspace,
		Bypass:        p.PermissionMode == config.BypassPermissions,
		Down:          l.isDown(),
		Removed:       d.removed,
		Unusable:      d.unusable,
		Hookless:      d.hookless,
		Jobs:          d.jobs,
		OwnApprovals:  len(p.Channels) > 0,
		ApprovalLimit: p.Limits.Approval,
		HangLimit:     p.Limits.Hang,
		PerThread:     p.PerThread,
		Memory:        p.Memory,
		Joins:         p.Joins,
		Settle:        traits.Settle,
		IdleLag:       traits.IdleLag,
		NoStash:       !traits.Stashes,
		AgentVersion:  d.program.Version,
		Unproven:      !d.program.Proven && l.runningAgent() == d.agent, // another kind of agent is no update
		MemoryUse:     l.memoryUse(),
		Login:         d.login.Stamp,
		Account:       d.login.Account,
		Stagger:       l.stagger(),
		Day:           d.day,
		DailyTurns:    p.Limits.DailyTurns,
		UsageReserve:  d.usageReserve,
		Windows:       l.supervisor.windowsOf(d.login.Account),
		Model:         d.configuredModel,
		NoSwitch:      !traits.Threads,
		Require:       p.Tools.Require,
		Outdated:      l.isOutdated(),
	}
}

// stagger returns how much later than the first persona this one retries after a fault, so that they do not all retry at once.
func (l *loop) stagger() time.Duration {
	if l.desired.config == nil {
		return 0
	}
	position := max(slices.Index(l.desired.config.Names(), l.name), 0)
	return time.Duration(position) * staggerGap
}

// zone is the configured time zone. Before a loop has a configuration, it is the machine's.
func (l *loop) zone() *time.Location {
	if l.desired.config == nil {
		return time.Local
	}
	return l.desired.config.Location
}

// runningAgent is the agent in the pane, which is the old one for a while after that setting has changed.
func (l *loop) runningAgent() agent.Agent {
	kind, err := l.supervisor.Agent(cmp.Or(l.runner.Kind, l.desired.spec.Agent))
	if err != nil {
		kind, _ = l.supervisor.Agent(config.DefaultAgent) // the default agent always exists
	}
	return kind
}

// isOutdated reports whether the running process was launched with other settings.
// It is false while the new settings cannot be launched, because the old process is better than none.
func (l *loop) isOutdated() bool {
	d := &l.desired
	if l.runner.Launch == "" || d.spec.Fingerprint == "" || d.unusable || d.removed {
		return false
	}
	return l.runner.Fingerprint != d.spec.Fingerprint
}

// refreshDesired checks what the persona needs, and updates the files that the runner and the hook read.
func (l *loop) refreshDesired(ctx context.Context) error {
	d := &l.desired
	current := l.supervisor.Config()
	changed := current != d.config || l.modelHasChanged()
	if current == nil || !changed && !l.wayHasChanged() && l.since(d.checkedAt) < refreshInterval {
		return nil
	}
	d.checkedAt = l.now()
	d.config = current
	d.down = l.folder.IsDown()
	p, err := current.Persona(l.name)
	d.removed = err != nil
	if d.removed {
		return l.readLastSpec()
	}
	d.configuredModel = p.Model
	p.Model = l.model()
	d.persona = p
	d.mixesModels = l.State.MixesModels
	d.usageReserve = current.UsageReserve
	if d.agent, err = l.supervisor.Agent(p.Agent); err != nil {
		return err
	}
	if changed {
		d.env = launch.Environment(l.supervisor.Home, p, d.agent)
	}
	d.login = d.agent.Login(d.env)
	d.day = l.now().In(current.Location).Format(time.DateOnly)
	if err := l.refreshJobs(ctx, changed); err != nil {
		return err
	}
	if l.checkNeeds(ctx) {
		changed = true
	}
	if err := l.refreshPolicy(changed); err != nil {
		return err
	}
	if changed || l.wayHasChanged() || d.program.Program != d.spec.Program || d.program.Kept != d.spec.Kept {
		d.specIsStale = true
	}
	if !d.specIsStale || d.unusable {
		return nil
	}
	d.specIsStale = false
	return l.writeSpec()
}

// wayHasChanged reports whether the next launch must gain or lose the mod.
func (l *loop) wayHasChanged() bool {
	d := &l.desired
	return !d.removed && !d.unusable && d.spec.Way != l.nextWay()
}

// checkNeeds looks for all that a launch needs, and warns of what is missing. It reports whether the persona's own servers have changed.
func (l *loop) checkNeeds(ctx context.Context) (serversChanged bool) {
	d, p := &l.desired, l.desired.persona
	_, err := os.Stat(l.supervisor.Home.Binary())
	d.hookless = err != nil

	markdownVersion, markdownErr := launch.MarkdownVersion(p)
	if markdownVersion != d.markdownVersion {
		d.specIsStale = true // a file may have become a link, whose target the next launch must be allowed to read
	}
	d.markdownVersion = markdownVersion
	l.warnOfLack(warning.HarnessMissing, markdownErr)

	installed, programErr := launch.FindProgram(p.Command, d.env["PATH"])
	l.chooseVersion(ctx, installed)
	l.warnOfLack(warning.ProgramMissing, programErr)

	workspaceErr := launch.CheckFolders("workspace", p.Workspace)
	l.warnOfLack(warning.WorkspaceMissing, workspaceErr)
	l.warnOfLack(warning.FolderMissing, launch.CheckFolders("dirs", p.Dirs...))

	servers, serversErr := launch.OwnServers(p)
	l.warnOfLack(warning.MCPConfig, serversErr)
	serversChanged = serversErr == nil && launch.Fingerprint(p, servers) != launch.Fingerprint(p, d.ownServers)
	if serversChanged {
		d.ownServers = servers
	}

	d.unusable = cmp.Or(markdownErr, workspaceErr, serversErr) != nil || d.program.Program == ""
	return serversChanged
}

func (l *loop) warnOfLack(code warning.Code, err error) {
	if err == nil {
		l.warn(warning.Absent(code))
		return
	}
	problem, remedy := launch.Explain(err, l.supervisor.Home)
	l.warn(warning.New(code, l.name+": "+problem+".", remedy))
}

// readLastSpec finds a removed persona's agent in its last launch specification. A watchdog that started after the removal
// needs the agent to watch the persona's last turn.
func (l *loop) readLastSpec() error {
	d := &l.desired
	if d.agent != nil {
		return nil
	}
	d.spec, _ = l.folder.Spec().Read() // without it, the default agent is assumed
	var err error
	d.agent, err = l.supervisor.Agent(cmp.Or(d.spec.Agent, config.DefaultAgent))
	return err
}

// writeSpec writes the launch specification, from which the runner starts the agent with or without a watchdog.
func (l *loop) writeSpec() error {
	h, d, p := l.supervisor.Home, &l.desired, l.desired.persona
	var everyone []harness.Persona
	for _, other := range d.config.Personas {
		everyone = append(everyone, harness.Persona{Name: other.Name, DisplayName: other.DisplayName, Description: other.Description})
	}
	modSocket := ""
	if l.nextWay() == agent.ByMod {
		modSocket = h.ControlSocket()
	}
	command, err := d.agent.Command(agent.Launch{
		Persona:     p,
		Servers:     launch.WithBuiltIn(h, d.ownServers),
		Folder:      string(l.folder),
		Env:         d.env,
		Inbox:       l.folder.Inbox(),
		AutoMemory:  l.folder.AutoMemory(),
		Briefing:    harness.Briefing(l.name, everyone),
		Hook:        `"$` + home.EnvHome + `/bin/pantheon" hook ` + p.Agent,
		Pantheon:    h.Binary(),
		Identity:    []string{home.EnvHome, home.EnvPersona, home.EnvLaunch},
		ModSocket:   modSocket,
		MixesModels: d.mixesModels,
	})
	if err != nil {
		return err
	}
	for _, file := range command.Files {
		if written, _ := os.ReadFile(file.Path); written != nil && bytes.Equal(written, file.Content) {
			continue // a running agent loads the mod again whenever one of its files is written
		}
		if err := home.WriteFileAndFolder(file.Path, file.Content); err != nil {
			return err
		}
	}
	env := config.Variables{}
	maps.Copy(env, command.Env)
	maps.Copy(env, d.env)
	d.spec = home.Spec{
		Fingerprint: launch.Fingerprint(p, d.ownServers) + command.Fixed,
		Agent:       p.Agent,
		Dir:         p.Workspace,
		Program:     d.program.Program,
		Kept:        d.program.Kept,
		Args:        command.Args,
		Way:         l.nextWay(),
		ResumeArgs:  command.ResumeArgs,
		Env:         launch.EnvList(env),
		Secrets:     launch.SecretNames(p),
	}
	return l.folder.Spec().Write(d.spec)
}
