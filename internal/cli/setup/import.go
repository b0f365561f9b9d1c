package setup

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
)

// importBridge takes over the tokens and channels in another bridge's environment
// file. It overwrites nothing, and names what it leaves out.
func importBridge(h home.Home, variables config.Variables, dialogue *Dialogue) error {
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
	for _, token := range tokensIn(variables, current.Names()) {
		if token.persona == "" && len(current.Personas) == 1 {
			token.persona = current.Personas[0].Name
		}
		name := config.Prefix(token.persona) + string(token.kind)
		if slices.Contains(current.Names(), token.persona) && cmp.Or(stored[name], tokens[name], token.value) == token.value {
			tokens[name] = token.value
			delete(skipped, token.variable)
		}
	}
	channels := map[string][]string{}
	for _, p := range current.Personas {
		if name := config.Prefix(p.Name) + "_AUTO_CHANNELS"; len(p.AutoChannels) == 0 {
			channels[p.Name] = strings.FieldsFunc(variables[name], func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;[]\"'", r) })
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
	reportImport(h, tokens, skipped, current.Names(), dialogue)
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

// namesChatToken matches a variable that a person would expect importBridge to take as a token.
var namesChatToken = regexp.MustCompile(`(?i)(?:^|_)(?:BOT|APP|TELEGRAM)_TOKEN(?:_|$)`)

func reportImport(h home.Home, tokens, skipped config.Variables, personas []string, dialogue *Dialogue) {
	reasons := map[string]string{}
	for name, value := range skipped {
		if value != "" && namesChatToken.MatchString(name) {
			reasons[name] = "its value is no token of a Slack or Telegram bot"
		}
		if value != "" && strings.HasSuffix(name, "_AUTO_CHANNELS") {
			reasons[name] = "it is not a persona's, or that persona has its own already"
		}
	}
	for _, token := range tokensIn(skipped, personas) {
		renamed := h.RenamedTo(token.persona)
		switch {
		case slices.Contains(personas, token.persona):
			reasons[token.variable] = token.persona + " has its own already"
		case slices.Contains(personas, renamed):
			reasons[token.variable] = fmt.Sprintf("%s is now called %s, and has kept its tokens. If it lacks this one, call it %s%s, and run this again",
				token.persona, renamed, config.Prefix(renamed), token.kind)
		case config.CheckName(token.persona) == nil:
			reasons[token.variable] = fmt.Sprintf("there is no persona %s. To import it, run `pantheon add %[1]s`, and then this again", token.persona)
		default:
			reasons[token.variable] = fmt.Sprintf("it does not say whose it is. To import it, call it %s%s or the like, and run this again",
				config.Prefix(personas[0]), token.kind)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(reasons)) {
		dialogue.say("Left out %s: %s.", name, reasons[name])
	}
	if len(tokens) == 0 {
		dialogue.say("No token was imported: a persona called pm has PM_BOT_TOKEN and PM_APP_TOKEN, or PM_TELEGRAM_TOKEN.")
		return
	}
	dialogue.say("Imported %s. Stop the old bridge, which would take some of the messages.", strings.Join(slices.Sorted(maps.Keys(tokens)), ", "))
}
