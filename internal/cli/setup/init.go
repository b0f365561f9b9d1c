// Package setup writes a home's configuration: `pantheon init` and `pantheon add`.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"pantheon/harness"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
)

const secretsTemplate = `# One NAME=value a line. A persona's agent gets only those that its "secrets" key lists.
`

// Choices are the answers that Init proposes.
type Choices struct {
	Workspace      string
	Trust          bool
	PermissionMode string
	Dirs           []string
	UsageReserve   int
}

// Init writes the home for a workspace. It overwrites nothing, and writes nothing before the last answer.
func Init(h home.Home, choices Choices, dialogue *Dialogue) error {
	if _, err := os.Stat(h.Config()); err == nil {
		return reportExisting(h, choices.Workspace, dialogue)
	}
	if info, err := os.Stat(choices.Workspace); err == nil && !info.IsDir() {
		return control.UsageError(fmt.Errorf("%s is not a folder: give the project's folder", choices.Workspace))
	}
	if !slices.Contains(config.PermissionModes, choices.PermissionMode) {
		return control.UsageError(fmt.Errorf("%q is not a permission mode: use one of %s", choices.PermissionMode, strings.Join(config.PermissionModes, ", ")))
	}
	if choices.UsageReserve < 0 || choices.UsageReserve > 99 {
		return control.UsageError(errors.New("--usage-reserve is a per cent from 1 to 99, such as 20"))
	}
	for _, dir := range choices.Dirs {
		if !isFolder(dir) {
			return control.UsageError(fmt.Errorf("%s is not a folder: create it, or leave it out", dir))
		}
	}
	personas := choosePersonas(choices.Workspace, dialogue)
	starters := len(personas) == 0 &&
		dialogue.confirm("Write the starter personas "+strings.Join(harness.Starters(), " and ")+" into "+choices.Workspace+"?", true)
	if dialogue.err == nil && len(personas) == 0 && !starters {
		return errors.New("no persona was chosen, so nothing was written")
	}
	choices.ask(dialogue)
	if dialogue.err != nil {
		return dialogue.err
	}

	if starters {
		for _, name := range harness.Starters() {
			p, err := writeStarter(choices.Workspace, name, dialogue)
			if err != nil {
				return err
			}
			personas = append(personas, p)
		}
	}
	text := choices.render()
	for _, p := range personas {
		text += table(p, "")
	}
	if err := h.Create(); err != nil {
		return err
	}
	if _, err := os.Lstat(h.Secrets()); err != nil {
		if err := home.WriteFile(h.Secrets(), []byte(secretsTemplate)); err != nil {
			return err
		}
	}
	if err := home.WriteFile(h.Config(), []byte(text)); err != nil {
		return err
	}
	for _, dir := range append([]string{choices.Workspace}, choices.Dirs...) {
		if folder := launch.PrivacyFolder(dir); folder != "" {
			dialogue.say("Warning: %s is in %s. On a Mac, a service is refused such a folder, or asked about it after each update of Claude Code.", dir, folder)
		}
	}
	dialogue.say("Wrote %s. Start the personas with `pantheon up`.", h.Config())
	return nil
}

func reportExisting(h home.Home, workspace string, dialogue *Dialogue) error {
	existing, err := config.Load(h.Config(), h.Secrets(), agents.Abilities())
	if err != nil {
		return err
	}
	dialogue.say("%s exists and was left as it is. Its personas: %s.", h.Config(), strings.Join(existing.Names(), ", "))
	if existing.Workspace != workspace {
		dialogue.say("Its workspace is %s. For %s, add a persona with its own `workspace` there, or set another %s.",
			existing.Workspace, workspace, home.EnvHome)
		return nil
	}
	for _, p := range harness.Discover(workspace) {
		if config.CheckName(p.Name) == nil && !slices.Contains(existing.Names(), p.Name) {
			dialogue.say("`pantheon add %s` adds %[1]s, which is in the workspace.", p.Name)
		}
	}
	return nil
}

// choosePersonas asks which of the workspace's personas to run. It proposes a definition without a harness only if no harness
// exists: most such files are subagents, and each persona costs a running session.
func choosePersonas(workspace string, dialogue *Dialogue) []harness.Persona {
	found := harness.Discover(workspace)
	anyHarness := slices.ContainsFunc(found, func(p harness.Persona) bool { return p.Harness != "" })
	var chosen []harness.Persona
	for _, p := range found {
		files := strings.Trim(p.Harness+", "+p.Definition, ", ")
		if err := config.CheckName(p.Name); err != nil {
			dialogue.say("Left out %s: %v. Add it with `pantheon add NAME --harness FILE`.", files, err)
		} else if dialogue.confirm(fmt.Sprintf("Keep a session running for %s (%s)?", p.Name, files), p.Harness != "" || !anyHarness) {
			chosen = append(chosen, p)
		} else if dialogue.err == nil {
			dialogue.say("Left out %s. `pantheon add %[1]s` adds it later.", p.Name)
		}
	}
	return chosen
}

func (c *Choices) ask(dialogue *Dialogue) {
	c.Trust = dialogue.confirm("Trust "+c.Workspace+" and the MCP servers in its .mcp.json? Claude Code will run what they configure.", c.Trust)
	c.PermissionMode = dialogue.choose("Permission mode", config.PermissionModes, c.PermissionMode)
	c.askForDirs(dialogue)
	c.askForReserve(dialogue)
}

// askForReserve comes last, and may go unanswered, so that answers which were piped in before it existed still work.
func (c *Choices) askForReserve(dialogue *Dialogue) {
	const usual = 20
	if dialogue.err != nil {
		return
	}
	percent := cmp.Or(c.UsageReserve, usual)
	question := fmt.Sprintf("On a subscription, should jobs wait while less than %d%% of a usage window is left, to keep that for people?", percent)
	if !dialogue.confirm(question, c.UsageReserve > 0) {
		percent = 0
	}
	c.UsageReserve = percent
	dialogue.err = nil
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

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func writeStarter(workspace, name string, dialogue *Dialogue) (harness.Persona, error) {
	p, err := harness.WriteStarter(workspace, name)
	if err == nil {
		dialogue.say("%s is described in %s and %s. Edit them to make it yours.", name, p.Definition, p.Harness)
	}
	return p, err
}
