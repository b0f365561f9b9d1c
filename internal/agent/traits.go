package agent

import (
	"strings"
	"time"

	"pantheon/internal/config"
)

// Traits are the fixed facts about an agent.
type Traits struct {
	config.Abilities
	// Title is its name for people, and TestedVersion the one in scripts/tools.sh.
	Title, TestedVersion string
	// OldestVersion is the oldest that Pantheon supports, if that is known, and Upgrade says how to get a newer one.
	OldestVersion, Upgrade string
	// ReconnectsAllSince is the oldest version that is known to reconnect all MCP servers with one command.
	ReconnectsAllSince string
	// Keepable is true if its program is one file, which runs from any place.
	Keepable bool
	// Inherits names the variables that it needs from the user's environment, and Credentials those that can log it in.
	Inherits, Credentials []string
	// LogIn and Downgrade say how. PERSONA stands for the persona's name.
	LogIn, Downgrade string
	// LastingLogIn is a way that needs no keychain, if there is one.
	LastingLogIn string
	// Settle is how long a paste must have been shown before Enter submits it.
	Settle time.Duration
	// RefusesRoot is true if it refuses root the mode that never asks.
	RefusesRoot bool
	// Tasks is true if it tells of tasks in the background.
	Tasks bool
	// Stashes is true if a draft can be put aside.
	Stashes bool
	// InlinesHarness is true if its own tool may refuse to read the Markdown.
	InlinesHarness bool
	// AllowsLate is true if a hook can allow a call only once the agent asks about it.
	AllowsLate bool
	// Rewrites are the texts that it changes in what a hook adds to a prompt.
	Rewrites []string
}

// HowToLogIn is a sentence without its end.
func (t Traits) HowToLogIn(persona string) string {
	return strings.ReplaceAll(t.LogIn, "PERSONA", persona)
}
