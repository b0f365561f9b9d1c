// Package config reads pantheon.toml and secrets.env.
package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"time"

	"golang.org/x/text/unicode/norm"

	"pantheon/internal/cron"
	"pantheon/internal/message/place"
)

// These apply unless the configuration names others.
const (
	DefaultAgent          = "claude"
	DefaultPermissionMode = "acceptEdits"
)

// BypassPermissions is the permission mode that never asks.
const BypassPermissions = "bypassPermissions"

// PermissionModes are the values of permission_mode.
var PermissionModes = []string{DefaultPermissionMode, "manual", "default", "plan", "auto", "dontAsk", BypassPermissions}

var personaName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)

// Config is a checked configuration. All its paths are absolute.
type Config struct {
	Workspace string
	Location  *time.Location
	Heartbeat cron.Schedule
	Upkeep    Upkeep
	// UsageReserve is the per cent of each of a subscription's windows that jobs leave to people. It is 0 for none.
	UsageReserve int
	// KeepAwake is true if a Mac on mains power is kept from sleeping while the watchdog runs.
	KeepAwake  bool
	QuietHours QuietHours
	WorkItem   *regexp.Regexp // nil without a pattern
	Chats      map[place.Service]Chat
	// Transcribe is the command that prints what an audio file says.
	Transcribe []string
	Personas   []Persona // in the file's order
}

// Persona is one persona's settings, with the defaults merged in.
type Persona struct {
	Name              string
	DisplayName       string
	Description       string
	Harness           string
	MoreHarness       []string // the other files of a harness that has several
	Definition        string
	InitPrompt        string
	Workspace         string
	TrustWorkspace    bool
	Dirs              []string
	Agent             string
	Can               Abilities // what the persona's agent supports
	Command           string
	Args              []string
	Model             string
	PermissionMode    string
	Env               Variables
	Secrets           Variables
	Timezone          string // empty for the machine's
	ReportTo          string
	AdoptJobs         bool
	Jobs              []cron.Entry
	Tools             Tools
	Limits            Limits
	PerThread, Memory bool
	AutoMemory        AutoMemory
	Delivery          Delivery
	Joins             bool          // a person's consecutive messages share one turn
	Progress          bool          // a long turn shows its progress in the chat
	Commands          []MenuCommand // its own entries in its bot's command menu
	Bots              []Bot
	AutoChannels      []place.Place
	Channels          []string // Claude Code's own channel plugins
	PluginOff         bool     // Claude Code's Telegram plugin must not run
}

// Markdown returns the files that tell the persona who it is and what to do, its definition first.
func (p Persona) Markdown() []string {
	return slices.DeleteFunc(slices.Concat([]string{p.Definition, p.Harness}, p.MoreHarness), func(path string) bool { return path == "" })
}

// AutoMemory says where an agent stores the notes that it keeps by itself. They are separate from Pantheon's memory.
type AutoMemory string

// The values of auto_memory.
const (
	SharedAutoMemory AutoMemory = "shared" // with every session of the repository, as without Pantheon
	OwnAutoMemory    AutoMemory = "own"
	NoAutoMemory     AutoMemory = "off"
)

// Delivery says how messages may get into the agent.
type Delivery string

// The values of delivery.
const (
	AutoDelivery Delivery = "auto" // through the mod where that works, and otherwise by keys
	KeysDelivery Delivery = "keys"
)

// Variables are environment variables by name.
type Variables map[string]string

// Error is a mistake in a file that a person wrote.
type Error struct {
	File string
	Line int // 0 when no one line is at fault
	Text string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Text
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Text)
}

// Names returns the personas' names.
func (c *Config) Names() []string {
	names := make([]string, len(c.Personas))
	for i, persona := range c.Personas {
		names[i] = persona.Name
	}
	return names
}

// Persona finds a persona by name. The error lists the names that exist.
func (c *Config) Persona(name string) (Persona, error) {
	i := slices.Index(c.Names(), name)
	if i < 0 {
		return Persona{}, fmt.Errorf("there is no persona %q: the personas are %s", name, strings.Join(c.Names(), ", "))
	}
	return c.Personas[i], nil
}

// NameOf returns the name of the persona that a word names, by its name or else by its display name, in any case.
// It returns any other word as it is.
func (c *Config) NameOf(word string) string {
	plain := norm.NFC.String(strings.TrimPrefix(strings.TrimSpace(word), "@"))
	for _, p := range c.Personas {
		if strings.EqualFold(p.Name, plain) {
			return p.Name
		}
	}
	for _, p := range c.Personas {
		if strings.EqualFold(norm.NFC.String(p.DisplayName), plain) {
			return p.Name
		}
	}
	return word
}

// WorkItems returns the first few work item ids that a text mentions, in upper case.
func (c *Config) WorkItems(text string) (items []string) {
	const limit = 10
	if c.WorkItem == nil {
		return nil
	}
	for _, match := range c.WorkItem.FindAllStringSubmatch(text, limit*limit) {
		if item := strings.ToUpper(match[1]); !slices.Contains(items, item) && len(items) < limit {
			items = append(items, item)
		}
	}
	return items
}

// CheckName returns an error if name is not a valid name for a persona.
func CheckName(name string) error {
	if !personaName.MatchString(name) {
		return fmt.Errorf("%q cannot name a persona: use up to 32 of a-z, 0-9, - and _, starting with a letter "+
			"(display_name takes any script)", name)
	}
	return nil
}
