// Package launch works out what a persona's agent is started with, and whether all that it needs is there.
package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/policy"
)

// Environment is the agent's, drawn from that of this process.
func Environment(h home.Home, p config.Persona, program agent.Agent) config.Variables {
	env := InheritedEnv(program.Traits().Inherits)
	maps.Copy(env, program.Environment(string(h.Persona(p.Name))))
	maps.Copy(env, p.Env)
	maps.Copy(env, p.Secrets)
	env["PATH"] = filepath.Dir(h.Binary()) + string(filepath.ListSeparator) + env["PATH"]
	env[home.EnvHome], env[home.EnvPersona] = string(h), p.Name
	return env
}

// SecretNames lists the variables of a persona whose values must never be shown.
// Besides its secrets, those are the ones in its env that are named like one.
func SecretNames(p config.Persona) []string {
	names := slices.Sorted(maps.Keys(p.Secrets))
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		if slices.ContainsFunc([]string{"TOKEN", "KEY", "SECRET", "PASSWORD"}, func(word string) bool { return strings.Contains(name, word) }) {
			names = append(names, name)
		}
	}
	return names
}

// OwnServers reads the persona's mcp_config, if it has one.
func OwnServers(p config.Persona) (mcpconfig.File, error) {
	if p.Tools.MCPConfig == "" {
		return mcpconfig.File{}, nil
	}
	file, err := mcpconfig.Read(p.Tools.MCPConfig)
	if _, taken := file.Servers[BuiltIn]; taken {
		err = errors.New("the name " + BuiltIn + " is taken")
	}
	if err != nil {
		return mcpconfig.File{}, Lack{
			Problem: fmt.Sprintf("its mcp_config %s cannot be used (%v)", p.Tools.MCPConfig, Cause(err)),
			Remedy:  "Mend that file, or correct `mcp_config`",
		}
	}
	return file, nil
}

// BuiltIn is the name of the server that every persona gets.
const BuiltIn = "pantheon"

// WithBuiltIn adds that server to a persona's own.
func WithBuiltIn(h home.Home, own mcpconfig.File) mcpconfig.File {
	program, _ := json.Marshal(h.Binary()) // a string always encodes
	all := map[string]mcpconfig.Definition{}
	maps.Copy(all, own.Servers)
	all[BuiltIn] = mcpconfig.Definition{RawMessage: fmt.Appendf(nil, `{"command":%s,"args":["mcp"],"alwaysLoad":true}`, program)}
	return mcpconfig.File{Servers: all}
}

// Servers lists those that a session would get, as far as files say. Its own hide the user's of the same name.
func Servers(p config.Persona, own mcpconfig.File, program agent.Agent, env config.Variables) (servers []agent.Configured) {
	for _, name := range slices.Sorted(maps.Keys(own.Servers)) {
		servers = append(servers, agent.Configured{Name: name, Source: agent.FromPersona, Definition: own.Servers[name]})
	}
	if p.Tools.Policy == policy.Own {
		return servers
	}
	for _, server := range program.UsersServers(p.Workspace, env) {
		if _, hidden := own.Servers[server.Name]; !hidden && (!p.PluginOff || !strings.HasPrefix(server.Name, "plugin:telegram:")) {
			servers = append(servers, server)
		}
	}
	return servers
}

// Policy is the persona's for these servers.
func Policy(p config.Persona, servers []agent.Configured, env config.Variables) policy.Policy {
	rules := policy.Policy{Kind: p.Tools.Policy, Read: p.Tools.Read, Allow: p.Tools.Allow, Deny: p.Tools.Deny, Own: []string{BuiltIn}}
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
