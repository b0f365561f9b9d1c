// Package agents finds an agent's implementation by its name in the configuration.
package agents

import (
	"fmt"

	"pantheon/internal/agent"
	"pantheon/internal/agent/claude"
)

// Named returns the agent of that name.
func Named(name string) (agent.Agent, error) {
	if name == "claude" {
		return claude.Agent{}, nil
	}
	return nil, fmt.Errorf("there is no agent %q", name)
}

// Inherited names the variables that any agent needs from the user's environment.
func Inherited() []string { return claude.Agent{}.Inherits() }
