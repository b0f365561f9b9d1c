package supervisor

import (
	"reflect"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/persona"
)

// policyInterval is how soon the policy knows of a Slack server that the user has added.
const policyInterval = 30 * time.Second

// serverWatch follows the MCP servers of one launch.
type serverWatch struct {
	agent.ServerWatch
	launch string
	// local names the servers that a Mac reaches over the local network.
	local []string
}

// localServers returns the names of the servers that macOS may keep a login service from reaching.
func localServers(servers []agent.Configured, env config.Variables) (names []string) {
	for _, server := range servers {
		if launch.LocalServerAddress(server.Definition, env) != "" && launch.OnMac() {
			names = append(names, server.Name)
		}
	}
	return names
}

// Tools lists each live session's MCP servers. Pantheon's own is listed only if something is wrong with it.
func (s *Supervisor) Tools() []control.Tool {
	tools := []control.Tool{}
	for _, name := range s.Config().Names() {
		for _, server := range s.loopOf(name).published.Load().servers {
			if server.Name == launch.BuiltIn && server.State == agent.Connected {
				continue
			}
			tools = append(tools, control.Tool{Persona: name, Server: server.Name, State: server.State, Source: server.Source, Required: server.Required})
		}
	}
	return tools
}

// refreshPolicy updates policy.json, by which the hook judges a tool call, also while no watchdog runs.
func (l *loop) refreshPolicy(configChanged bool) error {
	d := &l.desired
	written, _ := l.folder.Policy().Read() // a damaged one is replaced
	if !configChanged && written.Kind != "" && l.since(d.policyAt) < policyInterval {
		return nil
	}
	d.policyAt = l.now()
	servers := launch.Servers(d.persona, d.ownServers, d.agent, d.env)
	next := launch.Policy(d.persona, servers, d.env)
	for _, name := range written.Slack {
		// A session keeps a server that has been taken out of the files, so the policy must go on covering it.
		if !slices.ContainsFunc(servers, func(server agent.Configured) bool { return server.Name == name }) {
			next.Slack = append(next.Slack, name)
		}
	}
	if !configChanged && reflect.DeepEqual(next, written) {
		return nil
	}
	return l.folder.Policy().Write(next)
}

// readServers returns the states of the session's servers. more is true if others may yet appear.
func (l *loop) readServers(session agent.Session, now time.Time) (servers []agent.Server, more bool) {
	if l.State.OpenedAt.IsZero() {
		return nil, false
	}
	if l.servers.launch != l.State.Launch {
		d := &l.desired
		expected := launch.Servers(d.persona, launch.WithBuiltIn(l.supervisor.Home, d.ownServers), d.agent, d.env)
		l.servers = serverWatch{ServerWatch: l.runningAgent().WatchServers(expected), launch: l.State.Launch, local: localServers(expected, d.env)}
	}
	servers, more = l.servers.Servers(session, now)
	for i, server := range servers {
		if slices.Contains(l.servers.local, server.Name) {
			servers[i].Cause = persona.CauseOnLocalNetwork(server.Cause)
		}
		if server.Name != launch.BuiltIn || server.State != agent.Pending {
			continue
		}
		// Pantheon's own server says that it is connected a second or two sooner than the agent's log does.
		if listedIn, _ := l.folder.ToolsListed().Read(); listedIn == l.State.Launch {
			servers[i].State = agent.Connected
		}
	}
	return servers, more
}
