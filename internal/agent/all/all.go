// Package all finds an agent's implementation by its name in the configuration.
package all

import (
	"fmt"

	"pantheon/internal/agent"
	"pantheon/internal/agent/claude"
	"pantheon/internal/agent/codex"
	"pantheon/internal/agent/gemini"
	"pantheon/internal/config"
)

var all = []agent.Agent{claude.Agent{}, codex.Agent{}, gemini.Agent{}}

// Named returns the agent of that name.
func Named(name string) (agent.Agent, error) {
	for _, known := range all {
		if known.Traits().Name == name {
			return known, nil
		}
	}
	return nil, fmt.Errorf("there is no agent %q", name)
}

// Abilities returns every agent's abilities, against which a configuration is checked.
func Abilities() (abilities []config.Abilities) {
	for _, known := range all {
		abilities = append(abilities, known.Traits().Abilities)
	}
	return abilities
}

// Inherited names the variables that any agent needs from the user's environment.
func Inherited() (names []string) {
	for _, known := range all {
		names = append(names, known.Traits().Inherits...)
	}
	return names
}
