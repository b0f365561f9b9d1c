package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/cron"
)

var modelName = regexp.MustCompile(`^[A-Za-z0-9][\w.:/@\[\]-]{0,199}$`)

// modeMeanings explain each of config.PermissionModes.
var modeMeanings = map[string]string{
	config.DefaultPermissionMode: "edits files in its folders, and asks you before other actions",
	"manual":                     "asks you before each edit or command",
	"default":                    "the same as manual",
	"plan":                       "reads and makes plans, and changes nothing",
	"auto":                       "a second model approves or refuses each action",
	"dontAsk":                    "never asks, and refuses what you have not allowed",
	config.BypassPermissions:     "never asks, and does anything: for a sandbox only",
}

// Choices are the answers that Init proposes.
type Choices struct {
	Workspace string
	// Personas, if set, are proposed in place of those that are found.
	Personas       []string
	Trust          bool
	PermissionMode string
	Dirs           []string
	UsageReserve   int
	Timezone       string // empty for the one that the workspace names, or else the machine's
	Model          string // empty for the agent's own default
	WebSearch      bool
}

// check returns the first mistake in what the flags gave.
func (c *Choices) check() error {
	if info, err := os.Stat(c.Workspace); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder: give the project's folder", c.Workspace)
	}
	if !slices.Contains(config.PermissionModes, c.PermissionMode) {
		return fmt.Errorf("%q is not a permission mode: use one of %s", c.PermissionMode, strings.Join(config.PermissionModes, ", "))
	}
	if c.UsageReserve < 0 || c.UsageReserve > 99 {
		return errors.New("--usage-reserve is a per cent from 1 to 99, such as 20")
	}
	for _, dir := range c.Dirs {
		if !isFolder(dir) {
			return fmt.Errorf("%s is not a folder: create it, or leave it out", dir)
		}
	}
	for _, name := range c.Personas {
		if err := config.CheckName(name); err != nil {
			return err
		}
	}
	_, zoneErr := parseTimezone(c.Timezone)
	_, modelErr := parseModel(c.Model)
	return cmp.Or(zoneErr, modelErr)
}

// askForAccess asks what the personas may do, and where.
func (c *Choices) askForAccess(dialogue *Dialogue) {
	if dialogue.err == nil && (c.Trust || dialogue.asks()) && holdsHomeFolder(c.Workspace) {
		dialogue.say("Warning: %s holds your whole home folder. If you trust it, the personas can read every file there, your keys "+
			"and Pantheon's tokens too, and edit as their mode allows. A folder of their own is safer: `pantheon init ~/personas`.", c.Workspace)
		c.Trust = c.Trust && !dialogue.atTerminal() // a script's empty answer keeps its meaning
	}
	c.Trust = dialogue.confirm("Trust "+c.Workspace+" and the MCP servers in its .mcp.json? Claude Code will run what they configure.", c.Trust)
	if dialogue.asks() {
		dialogue.say("What a persona does in each permission mode:")
		for _, mode := range config.PermissionModes {
			dialogue.say("  %-17s %s", mode, modeMeanings[mode])
		}
	}
	c.PermissionMode = dialogue.choose("Permission mode", config.PermissionModes, c.PermissionMode)
	c.askForDirs(dialogue)
}

// holdsHomeFolder reports whether dir is the user's home folder or lies above it, by whatever link.
func holdsHomeFolder(dir string) bool {
	user, _ := os.UserHomeDir() // without one, the next call fails
	user, userErr := filepath.EvalSymlinks(user)
	dir, dirErr := filepath.EvalSymlinks(dir)
	relative, err := filepath.Rel(dir, user)
	return cmp.Or(userErr, dirErr, err) == nil && filepath.IsLocal(relative)
}

func (c *Choices) askForDirs(dialogue *Dialogue) {
	for {
		dir := dialogue.ask("Another folder that the personas may work in (Enter for no more)", "")
		if dir == "" {
			return
		}
		// A folder that is dragged into a terminal comes quoted, or with its spaces escaped.
		dir = config.Resolve(c.Workspace, strings.ReplaceAll(strings.Trim(dir, `"'`), `\ `, " "))
		if !isFolder(dir) {
			dialogue.say("%s is not a folder.", dir)
			continue
		}
		c.Dirs = append(c.Dirs, dir)
	}
}

// askForPreferences asks the questions that may go unanswered. foundZone is the time zone that the workspace names, or "".
func (c *Choices) askForPreferences(foundZone string, dialogue *Dialogue) {
	c.askForReserve(dialogue)
	zone := cmp.Or(c.Timezone, foundZone)
	question := fmt.Sprintf("Time zone for jobs and messages, such as Asia/Seoul [%s]", describeZone(zone))
	c.Timezone = dialogue.askUntilValid(question, zone, parseTimezone)
	question = fmt.Sprintf("Model, such as sonnet, opus or haiku [%s]", describeModel(c.Model))
	c.Model = dialogue.askUntilValid(question, c.Model, parseModel)
	c.WebSearch = dialogue.confirm("Let the personas search the web without asking you each time?", c.WebSearch)
}

func (c *Choices) askForReserve(dialogue *Dialogue) {
	const usual = 20
	percent := cmp.Or(c.UsageReserve, usual)
	question := fmt.Sprintf("On a subscription, should jobs wait while less than %d%% of a usage window is left, to keep that for people?", percent)
	if !dialogue.confirm(question, c.UsageReserve > 0) {
		percent = 0
	}
	c.UsageReserve = percent
}

// parseTimezone returns "" for the machine's zone.
func parseTimezone(text string) (string, error) {
	name := strings.ReplaceAll(strings.Trim(text, `"' `), " ", "_")
	if strings.EqualFold(name, "local") {
		return "", nil
	}
	_, err := cron.Zone(name)
	return name, err
}

// parseModel returns "" for the agent's own default. A full id is left as it is.
func parseModel(text string) (string, error) {
	name := strings.Trim(text, `"' `)
	if !strings.ContainsAny(name, ".:/-") {
		name = strings.ToLower(name)
	}
	// A yes or a no was meant for another question.
	if name != "" && !modelName.MatchString(name) || slices.Contains([]string{"y", "yes", "n", "no"}, name) {
		return "", fmt.Errorf("%.40q is not a model: give one word, such as sonnet, or default for Claude Code's own choice", text)
	}
	return cron.OwnModel(name), nil
}

func describeZone(zone string) string {
	return cmp.Or(zone, "this machine's, now "+time.Now().Format("15:04 MST"))
}

func describeModel(model string) string { return cmp.Or(model, "Claude Code's own choice") }

// report says what the settings mean, also to somebody who was asked nothing.
func (c *Choices) report(dialogue *Dialogue) {
	trust := "trusted, with the MCP servers in its .mcp.json"
	if !c.Trust {
		trust = "not trusted: answer Claude Code's question in `pantheon attach`"
	}
	search := "not allowed in advance"
	if c.WebSearch {
		search = "allowed"
	}
	dialogue.say("  Workspace    %s", trust)
	dialogue.say("  Permissions  %s: %s", c.PermissionMode, modeMeanings[c.PermissionMode])
	dialogue.say("  Web search   %s", search)
	dialogue.say("  Time zone    %s", describeZone(c.Timezone))
	dialogue.say("  Model        %s", describeModel(c.Model))
}
