package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"pantheon/harness"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
)

// Add appends a persona to the configuration. Without a file given, it takes
// the workspace's files of that name, or writes an outline.
func Add(h home.Home, p harness.Found, dialogue *Dialogue) error {
	if err := config.CheckName(p.Name); err != nil {
		return control.UsageError(err)
	}
	source, err := config.Read(h.Config(), h.Secrets())
	if err != nil {
		return err
	}
	existing, err := source.Parse(agents.Abilities())
	if err != nil {
		return err
	}
	if slices.Contains(existing.Names(), p.Name) {
		return control.UsageError(fmt.Errorf("%s is a persona already: edit it in %s", p.Name, h.Config()))
	}
	workspace := cmp.Or(existing.Workspace, existing.Personas[0].Workspace)
	filesWereGiven := len(p.Files()) > 0
	p, err = withFiles(p, workspace, dialogue)
	if err != nil {
		return err
	}
	if renamed, err := existing.Persona(h.RenamedTo(p.Name)); err == nil && !filesWereGiven {
		if err := checkFilesNotShared(p, renamed, workspace); err != nil {
			return control.UsageError(err)
		}
	}
	addition := table(p)
	if existing.Workspace == "" {
		// The key belongs in the persona's own table, ahead of those below it.
		addition = strings.Replace(addition, "]\n", "]\n"+entry("workspace", existing.Personas[0].Workspace), 1)
	}
	if !strings.HasSuffix(source.Text, "\n") {
		addition = "\n" + addition
	}
	source.Text += addition
	if _, err := source.Parse(agents.Abilities()); err != nil {
		return fmt.Errorf("%s cannot be added at the end of the file, which was left as it is: %w", p.Name, err)
	}
	if err := appendText(h.Config(), addition); err != nil {
		return err
	}
	dialogue.say("Added %s to %s. A running watchdog starts it now; otherwise run `pantheon up`.", p.Name, h.Config())
	reportPersona(p, nil, dialogue)
	return nil
}

// checkFilesNotShared refuses to give p a file that the renamed persona still uses. A rename leaves the files' names as
// they are, so a search by the former name finds them.
func checkFilesNotShared(p harness.Found, renamed config.Persona, workspace string) error {
	for _, path := range p.Files() {
		if slices.Contains(renamed.Markdown(), config.Resolve(workspace, path)) {
			return fmt.Errorf("%s is now called %s, and %s is still its file. To get the name back, run `pantheon rename %[2]s %[1]s`. "+
				"For a second persona, name its files with --harness", p.Name, renamed.Name, path)
		}
	}
	return nil
}

// withFiles checks the files that p names. If it names none, withFiles finds them in the workspace or writes starter files.
func withFiles(p harness.Found, workspace string, dialogue *Dialogue) (harness.Found, error) {
	for _, path := range p.Files() {
		info, err := os.Stat(config.Resolve(workspace, path))
		if err != nil {
			return p, control.UsageError(fmt.Errorf("%w: a relative path starts at the workspace, %s", err, workspace))
		}
		if info.IsDir() {
			return p, control.UsageError(fmt.Errorf("%s is a folder: give a file, such as a skill's SKILL.md", path))
		}
	}
	if len(p.Files()) > 0 {
		return harness.Describe(workspace, p), nil
	}
	var found harness.Found
	for _, other := range harness.Survey(workspace, p.Name) {
		if other.Name == p.Name || found.Name == "" && config.Prefix(other.Name) == config.Prefix(p.Name) {
			found = other
		}
	}
	found.Name = p.Name
	found, err := withStarterFiles(workspace, found, dialogue)
	found.Description = cmp.Or(p.Description, found.Description)
	found.DisplayName = cmp.Or(p.DisplayName, found.DisplayName)
	return found, err
}

// appendText appends in place, and keeps the file's line ends. The file may be a link into someone's dotfiles.
func appendText(path, text string) error {
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !utf8.Valid(before) {
		return fmt.Errorf("%s is not UTF-8: save it as UTF-8, or add this to it yourself:\n%s", path, text)
	}
	if bytes.Contains(before, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
