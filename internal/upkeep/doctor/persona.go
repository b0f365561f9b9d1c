package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/chat"
	chats "pantheon/internal/chat/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/policy"
	"pantheon/internal/warning"
	"pantheon/launchagents"
)

// readLimit ends the wait for a folder, behind which macOS may have opened a dialog that nobody sees.
const readLimit = 5 * time.Second

// isCheckedAlready reports whether a warning only repeats what one of the checks finds for itself.
func isCheckedAlready(code warning.Code) bool {
	checked := []warning.Code{
		warning.Config, warning.NoWatchdog, warning.HarnessMissing, warning.ProgramMissing, warning.WorkspaceMissing,
		warning.FolderMissing, warning.MCPConfig, warning.Login, warning.AgentTooOld,
	}
	return slices.Contains(checked, code) || code.IsAny(warning.BadToken, warning.BadSetup)
}

func (f *findings) examine(ctx context.Context, h home.Home, p config.Persona, live control.Persona) {
	program, _ := agents.Named(p.Agent) // the configuration has checked it
	env := launch.Environment(h, p, program)
	readable := f.checkFolder(p.Workspace, listFolder)
	for _, dir := range p.Dirs {
		f.checkFolder(dir, listFolder)
	}
	// If the workspace cannot be read, any other read in it might hang too.
	if readable {
		if _, err := launch.MarkdownVersion(p); err != nil {
			f.failLaunch("harness", err, h)
		} else {
			f.pass("harness", strings.Join(p.Markdown(), ", "))
		}
		servers := f.checkServers(h, p, program, env)
		if launch.OnMac() {
			_, hasService := launchagents.Installed(string(h))
			// Only a watchdog knows a persona's state, so without one this runs in a shell.
			f.checkLocalNetwork(ctx, localAddresses(servers, env), hasService && live.State != "", dial)
		}
	}
	f.checkAgent(ctx, h, p, program, env, live)
	if program.Traits().RefusesRoot && p.PermissionMode == config.BypassPermissions && os.Geteuid() == 0 && env["IS_SANDBOX"] != "1" {
		f.fail("bypass", "it runs as root, to whom its agent refuses bypassPermissions", "Run Pantheon as an ordinary user, or choose another permission_mode.")
	}
	f.checkDelivery(p, live)
	f.pass("variables", strings.Join(slices.Sorted(maps.Keys(env)), " "))
	for _, bot := range p.Bots {
		f.checkBot(ctx, bot, live)
	}
	for _, active := range live.Warnings {
		if !isCheckedAlready(active.Code) {
			fix := cmp.Or(active.Remedy, "It clears with its cause. See `pantheon logs "+p.Name+"`.")
			f.fail(string(active.Code), strings.TrimSuffix(active.Problem, "."), fix)
		}
	}
}

func listFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if _, err := folder.ReadDir(1); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// checkFolder checks that dir can be read within readLimit, and reports whether it can.
func (f *findings) checkFolder(dir string, read func(string) error) bool {
	result := make(chan error, 1)
	go func() { result <- read(dir) }()
	err := fmt.Errorf("no answer within %s", readLimit)
	select {
	case err = <-result:
	case <-time.After(readLimit):
	}
	const move = "Move it out of there, for example to ~/Workspace. Permission given in System Settings is lost with each update of Claude Code."
	switch guarded := launch.PrivacyFolder(dir); {
	case err != nil && guarded != "" && !errors.Is(err, os.ErrNotExist):
		f.fail("folder", fmt.Sprintf("%s cannot be read (%v), most likely because macOS guards %s", dir, launch.Cause(err), guarded), move)
	case err != nil:
		f.fail("folder", fmt.Sprintf("%s cannot be read (%v)", dir, launch.Cause(err)), "Create or mount it, or correct `workspace` or `dirs`.")
	case guarded != "" && runtime.GOOS == "darwin":
		f.fail("privacy", fmt.Sprintf("%s is in %s, which macOS guards", dir, guarded), move)
	case guarded != "":
		f.pass("privacy", fmt.Sprintf("%s is in %s, which would be a privacy folder on macOS", dir, guarded))
	default:
		f.pass("folder", dir)
	}
	return err == nil
}

// checkServers checks the persona's MCP servers, and returns them.
func (f *findings) checkServers(h home.Home, p config.Persona, program agent.Agent, env config.Variables) []agent.Configured {
	own, err := launch.OwnServers(p)
	if err != nil {
		f.failLaunch("mcp_config", err, h)
		return nil
	}
	servers := launch.Servers(p, own, program, env)
	var names []string
	byNormalName := map[string]string{}
	for _, server := range servers {
		names = append(names, fmt.Sprintf("%s (%s)", server.Name, server.Source))
		if other, taken := byNormalName[policy.Normal(server.Name)]; taken {
			f.fail("mcp_names", fmt.Sprintf("the agent cannot tell its MCP servers %q and %q apart", other, server.Name), "Rename one, in ASCII letters.")
		}
		byNormalName[policy.Normal(server.Name)] = server.Name
		// The agent sets its own variables for a server.
		missing := slices.DeleteFunc(server.Definition.Missing(env), func(name string) bool {
			return strings.HasPrefix(name, "CLAUDE_PLUGIN_") || name == "CLAUDE_PROJECT_DIR"
		})
		if len(missing) > 0 {
			f.fail("mcp_variables", fmt.Sprintf("its MCP server %q needs %s, which it does not get", server.Name, strings.Join(missing, " and ")),
				fmt.Sprintf("Put that in %s, and list it in %s's `secrets`.", h.Secrets(), p.Name))
		}
	}
	f.pass("mcp", strings.TrimSuffix(fmt.Sprintf("policy %s: %s", p.Tools.Policy, strings.Join(names, ", ")), ": "))
	return servers
}

// checkBot checks a bot's tokens. It opens no lasting connection, which would take messages away from the watchdog's.
func (f *findings) checkBot(ctx context.Context, settings config.Bot, live control.Persona) {
	if settings.Absent() {
		return
	}
	check := string(settings.Service)
	bot := chats.Open(settings)
	identity, err := bot.Identify(ctx)
	connected := slices.ContainsFunc(live.Chats, func(s chat.Status) bool { return s.Service == settings.Service && s.State == chat.Connected })
	if err == nil && !connected {
		err = bot.Probe(ctx)
	}
	switch {
	case err != nil && chat.ErrorOf(err).Kind <= chat.Retryable:
		f.fail(check, "its bot cannot reach the service: "+err.Error(), "Check the network, any proxy, and api_url.")
	case err != nil:
		f.fail(check, "its bot cannot connect: "+err.Error(), fmt.Sprintf("Do that, and run `pantheon %s setup %s`.", check, f.persona))
	case identity.Fault.Problem != "":
		f.fail(check, "its bot "+identity.Fault.Problem, identity.Fault.Remedy)
	default:
		f.pass(check, "its tokens are good, for @"+identity.Name)
	}
}

func (f *findings) checkGuests(settings *config.Config, p config.Persona) {
	hasGuests := func(bot config.Bot) bool { return len(settings.Chats[bot.Service].Guests) > 0 && !bot.SendOnly }
	if !slices.ContainsFunc(p.Bots, hasGuests) {
		return
	}
	if !p.PerThread {
		f.fail("guests", "guests talk to the one conversation that also holds your direct messages and its jobs", `Set conversation = "per-thread".`)
	}
	if p.Can.AutoMemory && p.AutoMemory == config.SharedAutoMemory {
		f.warn("auto_memory", "it has guests, and shares its agent's auto memory with every session in its repository, yours included, so a guest may learn what any of them has noted",
			`Set auto_memory = "off", or "own" if only its own notes may reach a guest.`)
	}
}
