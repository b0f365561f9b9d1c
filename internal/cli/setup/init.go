// Package setup writes a home's configuration: `pantheon init`, `pantheon add`, and the set-up of a Slack or Telegram bot.
package setup

import (
	"errors"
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

// Init writes the home for a workspace, and takes over the tokens of another bridge, which may be nil.
// It overwrites nothing, and writes nothing before the last answer.
func Init(h home.Home, choices Choices, bridge config.Variables, dialogue *Dialogue) error {
	_, err := os.Stat(h.Config())
	isNew := err != nil
	if isNew {
		err = create(h, choices, bridge, dialogue)
	} else {
		err = reportExisting(h, choices.Workspace, dialogue)
	}
	if err == nil && bridge != nil {
		err = importBridge(h, bridge, dialogue)
	}
	if err != nil || !isNew && bridge == nil {
		return err
	}
	return sayNextSteps(h, dialogue)
}

func create(h home.Home, choices Choices, bridge config.Variables, dialogue *Dialogue) error {
	if err := choices.check(); err != nil {
		return control.UsageError(err)
	}
	selection := propose(choices, bridge)
	selection.report(dialogue)

	// Scripts pipe in answers to these questions, in this order. Any new question goes into the optional ones.
	selection.askFirst(dialogue)
	if dialogue.err == nil && selection.isEmpty() {
		return errNoPersona
	}
	choices.askForAccess(dialogue)
	dialogue.optionally(func() {
		selection.askRest(dialogue)
		if !selection.isEmpty() {
			choices.askForPreferences(selection.timezone(), dialogue)
		}
	})
	if dialogue.err != nil {
		return dialogue.err
	}
	if selection.isEmpty() {
		return errNoPersona
	}

	text := choices.render()
	for _, p := range selection.chosen {
		p, err := withStarterFiles(choices.Workspace, p, dialogue)
		if err != nil {
			return err
		}
		text += table(p)
	}
	if err := writeHome(h, text); err != nil {
		return err
	}
	for _, dir := range append([]string{choices.Workspace}, choices.Dirs...) {
		if folder := launch.PrivacyFolder(dir); folder != "" {
			dialogue.say("Warning: %s is in %s. On a Mac, a service is refused such a folder, or asked about it after each update of Claude Code.", dir, folder)
		}
	}
	dialogue.say("Wrote %s, with %s.", h.Config(), strings.Join(namesOf(selection.chosen), ", "))
	choices.report(dialogue)
	return nil
}

var errNoPersona = errors.New("no persona was chosen, so nothing was written")

func writeHome(h home.Home, settings string) error {
	if err := h.Create(); err != nil {
		return err
	}
	if _, err := os.Lstat(h.Secrets()); err != nil {
		if err := home.WriteFile(h.Secrets(), []byte(secretsTemplate)); err != nil {
			return err
		}
	}
	return home.WriteFile(h.Config(), []byte(settings))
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
	var used []string
	for _, p := range existing.Personas {
		used = append(used, p.Markdown()...)
	}
	isUsed := func(path string) bool { return slices.Contains(used, config.Resolve(workspace, path)) }
	for _, p := range harness.Survey(workspace) {
		isNew := !slices.Contains(existing.Names(), p.Name) && !slices.ContainsFunc(p.Files(), isUsed)
		if isNew && p.DefinitionOf == "" && config.CheckName(p.Name) == nil {
			dialogue.say("`pantheon add %s` adds %[1]s, which is in the workspace.", p.Name)
		}
	}
	return nil
}

func sayNextSteps(h home.Home, dialogue *Dialogue) error {
	written, err := config.Load(h.Config(), h.Secrets(), agents.Abilities())
	if err != nil {
		return err
	}
	dialogue.say("Next:")
	dialogue.say("  1. Start the personas now and at each login with `pantheon install`, or only now with `pantheon up`.")
	if slices.ContainsFunc(written.Personas, func(p config.Persona) bool { return len(p.Bots) > 0 }) {
		dialogue.say("  2. Become their owner in the chat with `pantheon pair`.")
	} else {
		dialogue.say("  2. Put one in a chat with `pantheon telegram setup %s` or `pantheon slack setup %[1]s`.", written.Personas[0].Name)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// withStarterFiles writes starter files for a persona that has no file.
func withStarterFiles(workspace string, p harness.Found, dialogue *Dialogue) (harness.Found, error) {
	if len(p.Files()) > 0 {
		return p, nil
	}
	starter, err := harness.WriteStarter(workspace, p.Name)
	if err != nil {
		return p, err
	}
	dialogue.say("%s is described in %s and %s. Edit them to make it yours.", p.Name, starter.Definition, starter.Harness)
	return harness.Describe(workspace, harness.Found{Persona: starter}), nil
}
