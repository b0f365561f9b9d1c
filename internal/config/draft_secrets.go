package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// writtenSecret is an entry of secrets.env with the lines that it takes.
type writtenSecret struct {
	value string
	lines span
}

func (d Drafts) writtenSecrets() map[string]writtenSecret {
	source := d.Source()
	found, _ := parseSecrets(source.SecretsPath, source.SecretsText) // ReadDrafts has checked the syntax
	starts := []int{0}
	for line := range strings.Lines(d.Secrets.parsable()) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	lines := strings.Split(source.SecretsText, "\n")
	written := map[string]writtenSecret{}
	for name, secret := range found {
		first := secret.line - 1
		_, length := parseEntry(lines[first:])
		written[name] = writtenSecret{secret.value, span{starts[first], starts[first+length]}}
	}
	return written
}

// OwnTokens returns the names of the chat tokens that secrets.env has for a persona.
// It leaves out those that another persona uses, as a chat token or as one of its secrets.
func (d Drafts) OwnTokens(persona string) []string {
	doc, _, _ := decode(d.Settings.Path, d.Source().Text) // ReadDrafts has checked the syntax
	delete(doc.Personas, persona)
	written := d.writtenSecrets()
	return slices.DeleteFunc(TokensOf(persona).All(), func(name string) bool {
		_, isSet := written[name]
		return !isSet || doc.usesSecret(name)
	})
}

func (doc document) usesSecret(name string) bool {
	for persona, own := range doc.Personas {
		if slices.Contains(TokensOf(persona).All(), name) || slices.Contains(inherit(own.Secrets, doc.Defaults.Secrets), name) {
			return true
		}
	}
	return false
}

// RenameTokens gives a persona's chat tokens the names that go with its new name. It overwrites no other token.
func (d Drafts) RenameTokens(from, to string) error {
	written := d.writtenSecrets()
	var edits []edit
	for _, name := range d.OwnTokens(from) {
		old := written[name]
		newName := Prefix(to) + strings.TrimPrefix(name, Prefix(from))
		switch existing, isTaken := written[newName]; {
		case newName == name:
			continue
		case !isTaken:
			start := old.lines.start + strings.Index(d.Secrets.text[old.lines.start:], name)
			edits = append(edits, edit{span{start, start + len(name)}, newName})
		case existing.value == old.value:
			edits = append(edits, edit{span: old.lines})
		default:
			return &Error{File: d.Secrets.Path, Text: fmt.Sprintf("%s and %s are different tokens: delete the one that %s is not to have", name, newName, to)}
		}
	}
	d.Secrets.apply(edits)
	return nil
}

// RemoveTokens deletes a persona's chat tokens.
func (d Drafts) RemoveTokens(persona string) {
	written := d.writtenSecrets()
	var edits []edit
	for _, name := range d.OwnTokens(persona) {
		edits = append(edits, edit{span: written[name].lines})
	}
	d.Secrets.apply(edits)
}

// RewriteSecrets passes each entry of secrets.env through rewrite.
// It returns the names of those that it has left alone, because their quotes cannot hold the new value.
func (d Drafts) RewriteSecrets(rewrite func(string) string) (left []string) {
	var edits []edit
	for name, secret := range d.writtenSecrets() {
		wanted := rewrite(secret.value)
		if wanted == secret.value {
			continue
		}
		lines := rewrite(d.Secrets.text[secret.lines.start:secret.lines.end])
		if check, _ := parseSecrets(d.Secrets.Path, lines); check[name].value == wanted {
			edits = append(edits, edit{secret.lines, lines})
		} else {
			left = append(left, name)
		}
	}
	d.Secrets.apply(edits)
	slices.Sort(left)
	return left
}

// UnclaimedTokens returns the names of the chat tokens that no persona uses, by the persona that each would belong to.
func (s Source) UnclaimedTokens() map[string][]string {
	doc, _, _ := decode(s.Path, s.Text) // Parse reports the mistakes in both files
	found, _ := parseSecrets(s.SecretsPath, s.SecretsText)
	unclaimed := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if strings.TrimSpace(found[name].value) == "" || doc.usesSecret(name) {
			continue
		}
		for _, suffix := range TokensOf("").All() {
			prefix, isToken := strings.CutSuffix(name, suffix)
			if persona := strings.ToLower(prefix); isToken && CheckName(persona) == nil && Prefix(persona) == prefix {
				unclaimed[persona] = append(unclaimed[persona], name)
			}
		}
	}
	return unclaimed
}
