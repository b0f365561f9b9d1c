package watchdog

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/persona"
	"pantheon/internal/upkeep/doctor"
)

// policyInterval is how soon the policy knows of a Slack server that the user has added.
const policyInterval = 30 * time.Second

// serverWatch follows one launch's servers.
type serverWatch struct {
	agent.ServerWatch
	launch string
}

// planPolicy keeps the file current from which the hook judges a call, also while no watchdog runs.
func (l *loop) planPolicy(changed bool) error {
	p := &l.plan
	written, _ := l.folder.Policy().Read() // a damaged one is replaced
	if !changed && written.Kind != "" && time.Since(p.policyAt) < policyInterval {
		return nil
	}
	p.policyAt = time.Now()
	servers := launch.Servers(p.persona, p.own, p.agent, p.env)
	next := launch.Policy(p.persona, servers, p.env)
	for _, name := range written.Slack {
		// A session keeps a server that has been taken out of the files.
		if !slices.ContainsFunc(servers, func(server agent.Configured) bool { return server.Name == name }) {
			next.Slack = append(next.Slack, name)
		}
	}
	if !changed && reflect.DeepEqual(next, written) {
		return nil
	}
	return l.folder.Policy().Write(next)
}

func (l *loop) lookAtServers(session agent.Session, looked *persona.Looked) {
	if l.State.OpenedAt.IsZero() {
		return
	}
	if l.servers.launch != l.State.Launch {
		expected := launch.Servers(l.plan.persona, launch.WithBuiltIn(l.daemon.home, l.plan.own), l.plan.agent, l.plan.env)
		l.servers = serverWatch{l.running().WatchServers(expected), l.State.Launch}
	}
	looked.Servers, looked.MoreServers = l.servers.Servers(session, looked.At)
	for i, server := range looked.Servers {
		// Pantheon's own server tells a second or two sooner than the agent's log.
		if server.Name == launch.BuiltIn && server.State == agent.Pending {
			if listed, _ := l.folder.ToolsListed().Read(); listed == l.State.Launch {
				looked.Servers[i].State = agent.Connected
			}
		}
	}
}

// warnOfServers leaves a warning as it is through a restart, until the servers have settled again.
func (l *loop) warnOfServers(stuck bool) {
	servers := l.State.Servers()
	pending := func(server persona.Server) bool { return server.State == agent.Pending }
	if !l.keeper.stopped && !stuck && l.State.Process != persona.Running && (servers == nil || slices.ContainsFunc(servers, pending)) {
		return
	}
	var signIns, failures []string
	for _, server := range servers {
		subject := fmt.Sprintf("%s's MCP server %q", l.name, server.Name)
		if server.Required {
			subject += ", without which its messages wait,"
		}
		switch {
		case server.State == agent.NeedsAuth:
			signIns = append(signIns, fmt.Sprintf("%s needs a sign-in. Run `pantheon tools login %s %s`.", subject, l.name, quoteName(server.Name)))
		case server.Cause == persona.NotInSession && server.State == agent.Failed:
			failures = append(failures, fmt.Sprintf("%s is not in its session. Correct `require` (`pantheon tools` has the names), "+
				"or configure the server and run `pantheon restart %s`.", subject, l.name))
		case server.State == agent.Failed || server.Required && pending(server) && stuck:
			cause := ""
			if server.Cause != "" {
				cause = " (" + server.Cause + ")"
			}
			failures = append(failures, fmt.Sprintf("%s is not connected%s. Start or mend the server; it is tried again by itself, "+
				"or at once with `pantheon up %s`. If that does not help, run `pantheon restart %[3]s`.", subject, cause, l.name))
		}
	}
	l.warnings.Set(l.log, "mcp_needs_auth", strings.Join(signIns, "\n"))
	l.warnings.Set(l.log, "mcp_failed", strings.Join(failures, "\n"))
}

func quoteName(name string) string {
	if strings.ContainsAny(name, " '\"$`;&|") {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}

func (d *daemon) Tools(context.Context) ([]control.Tool, error) {
	tools := []control.Tool{}
	for _, p := range d.roster.config.Load().Personas {
		for _, server := range d.loopOf(p.Name).published.Load().servers {
			if server.Name == launch.BuiltIn && server.State == agent.Connected {
				continue
			}
			tools = append(tools, control.Tool{
				Persona: p.Name, Server: server.Name, State: server.State, Source: server.Source, Required: server.Required,
			})
		}
	}
	return tools, nil
}

func (d *daemon) Doctor(ctx context.Context) ([]control.Check, error) {
	_ = d.reload(true) // the doctor reads the files too, and reports a bad edit
	status, err := d.Status(ctx)
	return doctor.Examine(ctx, d.home, status), err
}
