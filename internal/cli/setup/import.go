package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
)

// Import takes over the tokens and channels in another bridge's environment
// file. It overwrites nothing, and names what it leaves out.
func Import(h home.Home, variables config.Variables, dialogue *Dialogue) error {
	source, err := config.Read(h.Config(), h.Secrets())
	if err != nil {
		return err
	}
	current, err := source.Parse(agents.Abilities())
	if err != nil {
		return err
	}
	stored, _ := config.ReadVariables(h.Secrets()) // Parse has checked the file, unless it is missing
	skipped := maps.Clone(variables)
	tokens := config.Variables{}
	channels := map[string][]string{}
	for _, p := range current.Personas {
		for _, name := range config.TokensOf(p.Name).All() {
			token := pastedToken.FindStringSubmatch(strings.TrimSpace(variables[name]))
			if token != nil && (stored[name] == "" || stored[name] == token[1]) {
				tokens[name] = token[1]
				delete(skipped, name)
			}
		}
		if name := config.Prefix(p.Name) + "_AUTO_CHANNELS"; len(p.AutoChannels) == 0 {
			channels[p.Name] = strings.FieldsFunc(variables[name], func(r rune) bool { return strings.ContainsRune(",; \t\n[]\"'", r) })
			for _, channel := range channels[p.Name] {
				if _, err := config.ParseChannel(channel); err != nil {
					return control.UsageError(fmt.Errorf("nothing was imported, as in %s %w", name, err))
				}
			}
			delete(skipped, name)
		}
	}
	source.SecretsText, err = source.SetSecrets(tokens)
	if err != nil {
		return err
	}
	if _, err := source.Parse(agents.Abilities()); err != nil {
		return fmt.Errorf("nothing was imported, as it would give this: %w", err)
	}
	if err := replaceFile(h.Secrets(), source.SecretsText); err != nil {
		return err
	}
	for _, name := range current.Names() {
		if err := addChannels(h, name, channels[name]); err != nil {
			return err
		}
	}
	reportImport(tokens, skipped, dialogue)
	return nil
}

func addChannels(h home.Home, persona string, channels []string) error {
	if len(channels) == 0 {
		return nil
	}
	source, err := config.Read(h.Config(), h.Secrets())
	if err != nil {
		return err
	}
	line := strings.TrimSpace(entry("auto_channels", channels))
	if err := setLine(source, "personas."+persona, line); err != nil {
		return fmt.Errorf("put %s under [personas.%s] in %s yourself: %w", line, persona, source.Path, err)
	}
	return nil
}

// isBridgeVariable reports whether a variable is of a kind that Import takes.
func isBridgeVariable(name string) bool {
	suffixes := []string{"_BOT_TOKEN", "_APP_TOKEN", "_AUTO_CHANNELS"}
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func reportImport(tokens, skipped config.Variables, dialogue *Dialogue) {
	for _, name := range slices.Sorted(maps.Keys(skipped)) {
		if skipped[name] != "" && isBridgeVariable(name) {
			dialogue.say("Left out %s: it is not a persona's, or that persona has its own already.", name)
		}
	}
	if len(tokens) == 0 {
		dialogue.say("No token was imported: a persona called pm has PM_BOT_TOKEN and PM_APP_TOKEN.")
		return
	}
	dialogue.say("Imported %s. Stop the old bridge, which would take some of the messages, then run `pantheon up` and `pantheon pair`.",
		strings.Join(slices.Sorted(maps.Keys(tokens)), ", "))
}
