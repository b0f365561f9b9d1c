package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/policy"
)

// OwnServers reads the persona's mcp_config, if it has one.
func OwnServers(p config.Persona) (mcpconfig.File, error) {
	if p.Tools.MCPConfig == "" {
		return mcpconfig.File{}, nil
	}
	file, err := config.Bounded("load", p.Tools.MCPConfig, mcpconfig.Read)
	if _, taken := file.Servers[BuiltIn]; taken {
		err = errors.New("the name " + BuiltIn + " is taken")
	}
	if err != nil {
		return mcpconfig.File{}, Lack{
			Problem: fmt.Sprintf("its mcp_config %s cannot be used (%v)", p.Tools.MCPConfig, Cause(err)),
			Remedy:  remedyFor(err, "Mend that file", "mcp_config"),
		}
	}
	return file, nil
}

// BuiltIn is the name of the server that every persona gets.
const BuiltIn = "pantheon"

// WithBuiltIn adds the built-in server to a persona's own servers.
func WithBuiltIn(h home.Home, own mcpconfig.File) mcpconfig.File {
	program, _ := json.Marshal(h.Binary()) // a string always encodes
	all := map[string]mcpconfig.Definition{}
	maps.Copy(all, own.Servers)
	all[BuiltIn] = mcpconfig.Definition{RawMessage: fmt.Appendf(nil, `{"command":%s,"args":["mcp"],"alwaysLoad":true}`, program)}
	return mcpconfig.File{Servers: all}
}

// Servers lists the MCP servers that a session would get, as far as files say. A persona's own server hides the user's of the same name.
func Servers(p config.Persona, own mcpconfig.File, program agent.Agent, env config.Variables) (servers []agent.Configured) {
	for _, name := range slices.Sorted(maps.Keys(own.Servers)) {
		servers = append(servers, agent.Configured{Name: name, Source: agent.FromPersona, Definition: own.Servers[name]})
	}
	if p.Tools.Policy == policy.Own {
		return servers
	}
	for _, server := range program.UsersServers(p.Workspace, env) {
		_, hidden := own.Servers[server.Name]
		switchedOff := p.PluginOff && strings.HasPrefix(server.Name, "plugin:telegram:")
		if !hidden && !switchedOff {
			servers = append(servers, server)
		}
	}
	return servers
}

// Policy returns the persona's tool policy for these servers.
func Policy(p config.Persona, servers []agent.Configured, env config.Variables) policy.Policy {
	rules := policy.Policy{
		Kind:  p.Tools.Policy,
		Read:  p.Tools.Read,
		Allow: p.Tools.Allow,
		Deny:  p.Tools.Deny,
		Own:   []string{BuiltIn},
	}
	for _, server := range servers {
		isSlack, asBot := server.Definition.Slack(env)
		if isSlack {
			rules.Slack = append(rules.Slack, server.Name)
		}
		if asBot {
			rules.Bots = append(rules.Bots, server.Name)
		}
		if server.Source == agent.FromPersona {
			rules.Own = append(rules.Own, server.Name)
		}
	}
	return rules
}
