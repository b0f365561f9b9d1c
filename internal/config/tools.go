package config

import (
	"cmp"
	"fmt"

	"pantheon/internal/policy"
)

// Tools says which tools a persona may use, and which servers it requires.
type Tools struct {
	Policy            policy.Kind
	MCPConfig         string
	Require           []string
	Read, Allow, Deny []policy.Pattern
	NoBuiltIns        bool
}

type toolsSection struct {
	Policy    *policy.Kind      `toml:"policy"`
	MCPConfig *string           `toml:"mcp_config"`
	Require   *[]string         `toml:"require"`
	Read      *[]policy.Pattern `toml:"read"`
	Allow     *[]policy.Pattern `toml:"allow"`
	Deny      *[]policy.Pattern `toml:"deny"`
	Native    *bool             `toml:"native"`
}

func (p *parser) tools(persona Persona, own, defaults toolsSection) Tools {
	fail := func(key, text string) { p.failAt(persona.Name, []string{"tools", key}, text) }
	patterns := func(key string, written []policy.Pattern) []policy.Pattern {
		for _, pattern := range written {
			if err := pattern.Check(); err != nil {
				fail(key, fmt.Sprintf("tools.%s: %v", key, err))
			}
		}
		return written
	}
	tools := Tools{
		Policy:     cmp.Or(inherit(own.Policy, defaults.Policy), policy.Shared),
		Require:    inherit(own.Require, defaults.Require),
		MCPConfig:  Resolve(persona.Workspace, inherit(own.MCPConfig, defaults.MCPConfig)),
		Read:       patterns("read", inherit(own.Read, defaults.Read)),
		Allow:      patterns("allow", inherit(own.Allow, defaults.Allow)),
		Deny:       patterns("deny", inherit(own.Deny, defaults.Deny)),
		NoBuiltIns: !*cmp.Or(own.Native, defaults.Native, new(true)),
	}
	switch kind := tools.Policy; {
	case kind != policy.Shared && kind != policy.Own && kind != policy.Hybrid:
		fail("policy", fmt.Sprintf(`tools.policy %q is unknown: use "shared", "own" or "hybrid"`, kind))
	case tools.NoBuiltIns && kind != policy.Own:
		fail("native", `tools.native = false needs policy = "own"`)
	case own.Read != nil && kind != policy.Hybrid:
		fail("read", `tools.read limits nothing without policy = "hybrid"`)
	}
	return tools
}
