package agent

import (
	"strings"
	"time"

	"pantheon/internal/config"
)

// Traits are the fixed facts about an agent.
type Traits struct {
	config.Abilities
	// Title is the agent's name for people, and TestedVersion is the version in scripts/tools.sh.
	Title, TestedVersion string
	// OldestVersion is the oldest version that Pantheon supports, if that is known, and Upgrade says how to get a newer one.
	OldestVersion, Upgrade string
	// ReconnectsAllSince is the oldest version that is known to reconnect all MCP servers with one command.
	ReconnectsAllSince string
	// ModSince is the oldest version in which the mod is known to work.
	ModSince string
	// Keepable is true if the agent's program is one file that runs from any place, so that a copy of it can be kept.
	Keepable bool
	// Inherits names the variables that the agent needs from the user's environment, and Credentials those that can log it in.
	Inherits, Credentials []string
	// LogIn and Downgrade tell a person how to log in and how to install an older version. PERSONA stands for the persona's name.
	LogIn, Downgrade string
	// LastingLogIn tells a person how to log in without a keychain, if there is a way.
	LastingLogIn string
	// Settle is how long a paste must have been shown before Enter submits it.
	Settle time.Duration
	// IdleLag is how long the agent may look idle in the middle of a turn.
	IdleLag time.Duration
	// RefusesRoot is true if the agent will not run as root in the permission mode that never asks.
	RefusesRoot bool
	// Tasks is true if the agent reports its background tasks.
	Tasks bool
	// Stashes is true if a draft can be put aside.
	Stashes bool
	// InlinesHarness is true if the init prompt must hold the persona's Markdown, because the agent's own tool may refuse to read it.
	InlinesHarness bool
	// AllowsLate is true if a hook can allow a call only once the agent asks about it.
	AllowsLate bool
	// Rewrites are the strings that the agent alters in the context that a hook adds to a prompt.
	Rewrites []string
}

// HowToLogIn returns LogIn for a persona, as a sentence without its full stop.
func (t Traits) HowToLogIn(persona string) string {
	return strings.ReplaceAll(t.LogIn, "PERSONA", persona)
}
