package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/cron"
	"pantheon/internal/policy"
)

// Abilities are the features that an agent's package declares. A setting that needs a feature which the agent lacks is refused.
type Abilities struct {
	Name  string
	Modes []string // the values of permission_mode that the agent supports
	// Reserved names the variables that Pantheon must set itself.
	Reserved []string
	// Servers is true if the agent is launched with a persona's own MCP servers, and tells the state of each.
	Servers bool
	// Rules is true if the agent takes rules for its built-in tools.
	Rules bool
	// Approvals is true if a hook can answer the agent's requests for permission.
	Approvals bool
	// SessionJobs is true if the agent has a scheduler of its own.
	SessionJobs bool
	// Threads is true if the agent changes conversations within a process, and confirms that.
	Threads bool
	// Channels is true if the agent has chat plugins of its own.
	Channels bool
	// Routes is true if the agent can answer a single question without tools, which is how a message's persona is chosen.
	Routes bool
	// AutoMemory is true if the agent keeps notes by itself, in a folder that can be chosen.
	AutoMemory bool
	// Mod is true if the agent can load Pantheon's mod.
	Mod bool
}

func (p *parser) abilities(persona Persona) Abilities {
	var names []string
	for _, agent := range p.agents {
		names = append(names, agent.Name)
		if agent.Name == persona.Agent {
			return agent
		}
	}
	p.failAt(persona.Name, []string{"agent"}, fmt.Sprintf("agent %q is unknown: the nearest valid value is %q (all: %s)",
		persona.Agent, nearest(persona.Agent, names), strings.Join(names, ", ")))
	return Abilities{}
}

// checkAbilities refuses the settings that the persona's agent cannot honour.
// It checks the merged values, so that a persona can override a default that its agent lacks.
func (p *parser) checkAbilities(persona Persona, own section) {
	can := persona.Can
	tools := persona.Tools
	refuse := func(lacking bool, key, advice string) {
		if lacking {
			p.failAt(persona.Name, strings.Split(key, "."), fmt.Sprintf("%s's agent %s cannot honour %s: %s", persona.Name, can.Name, key, advice))
		}
	}
	const ownConfig = "set that in the agent's own configuration"
	refuse(!slices.Contains(can.Modes, persona.PermissionMode), "permission_mode", "use one of "+strings.Join(can.Modes, ", "))
	refuse(!can.Servers && tools.MCPConfig != "", "tools.mcp_config", ownConfig)
	refuse(!can.Rules && tools.NoBuiltIns, "tools.native", "use true")
	refuse(!can.Servers && tools.Policy != policy.Shared, "tools.policy", `use "shared", with tools.deny`)
	refuse(!can.Servers && len(tools.Require) > 0, "tools.require", "use []")
	refuse(!can.Approvals && len(tools.Allow) > 0, "tools.allow", ownConfig)
	refuse(!can.Rules && slices.ContainsFunc(tools.Allow, policy.Pattern.IsBuiltIn), "tools.allow", "for a built-in tool, "+ownConfig)
	refuse(!can.Rules && slices.ContainsFunc(tools.Deny, policy.Pattern.IsBuiltIn), "tools.deny", "for a built-in tool, "+ownConfig)
	refuse(!can.Approvals && inherit(own.ApprovalTimeout, p.doc.Defaults.ApprovalTimeout) != "", "approval_timeout", "its dialogs wait for a person")
	refuse(!can.Threads && persona.PerThread, "conversation", `use "shared"`)
	refuse(!can.AutoMemory && persona.AutoMemory != SharedAutoMemory, "auto_memory", `use "shared"`)
	refuse(!can.Channels && len(persona.Channels) > 0, "channels", "give it a bot with `pantheon telegram setup`")
	refuse(!can.SessionJobs && own.SessionJobs != nil, "session_jobs", "it has no scheduler of its own")
	for i, job := range persona.Jobs {
		refuse(!can.SessionJobs && job.InSession, fmt.Sprintf("jobs.%d.runs_in", i), `use "watchdog"`)
	}
	for _, name := range can.Reserved {
		refuse(persona.Env[name] != "", "env."+name, "Pantheon sets that itself")
		refuse(persona.Secrets[name] != "", "secrets", "Pantheon sets "+name+" itself")
	}
}

// CheckJob returns the settings of a job that the persona's agent cannot honour.
func (p Persona) CheckJob(job cron.Job) []cron.Mistake {
	var mistakes []cron.Mistake
	refuse := func(lacking bool, key, text string) {
		if lacking {
			mistakes = append(mistakes, cron.Mistake{Key: key, Err: errors.New(text)})
		}
	}
	cannot := fmt.Sprintf("%s's agent %s cannot honour ", p.Name, p.Can.Name)
	refuse(job.Fresh && !p.Can.Threads, "context", cannot+`context = "fresh": use "shared"`)
	refuse(job.Model != "" && !p.Can.Mod, "model", cannot+"a job's own model: leave it out")
	refuse(job.Model != "" && p.Can.Mod && p.Delivery == KeysDelivery, "model", `a job's own model needs the mod, which delivery = "keys" turns off`)
	return mistakes
}

// Router returns the persona whose agent is asked who should answer a message. It returns the persona preferred if that
// one's agent can route, and otherwise the first persona whose agent can.
func (c *Config) Router(preferred Persona) (Persona, bool) {
	for _, persona := range append([]Persona{preferred}, c.Personas...) {
		if persona.Can.Routes {
			return persona, true
		}
	}
	return Persona{}, false
}

func (p *parser) checkRouter(config *Config) {
	_, routes := config.Router(Persona{})
	for service, chat := range config.Chats {
		if !routes && len(chat.RoutedChannels) > 0 && len(config.Personas) > 1 {
			p.fail(p.positions.line(string(service), "routed_channels"), "no persona's agent can honour routed_channels, which needs a question without tools: use auto_channels")
		}
	}
}
