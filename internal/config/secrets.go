package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// maxValueLines bounds a quoted value that runs over several lines.
const maxValueLines = 200

type secret struct {
	value string
	line  int
}

type secrets map[string]secret

// parseSecrets hands godotenv one entry at a time, because its errors have no
// line number and quote the file.
func parseSecrets(path, text string) (secrets, error) {
	// A token may contain $, which godotenv would expand, so NUL stands in for it during parsing. That is safe because
	// ReadText refuses a file that contains NUL.
	lines := strings.Split(strings.ReplaceAll(text, "$", "\x00"), "\n")
	found := secrets{}
	for i := 0; i < len(lines); {
		entry, length := parseEntry(lines[i:])
		if length == 0 {
			return nil, &Error{path, i + 1, `expected NAME=value, with any straight quotes closed`}
		}
		for name, value := range entry {
			if earlier, twice := found[name]; twice {
				return nil, &Error{path, i + 1, fmt.Sprintf("%s is already set on line %d: keep one of the two", name, earlier.line)}
			}
			found[name] = secret{strings.ReplaceAll(value, "\x00", "$"), i + 1}
		}
		i += length
	}
	return found, nil
}

// parseEntry returns the entry that lines start with and how many lines it takes, or 0.
func parseEntry(lines []string) (Variables, int) {
	for length := 1; length <= min(len(lines), maxValueLines); length++ {
		entry, err := godotenv.Unmarshal(strings.Join(lines[:length], "\n") + "\n")
		if err != nil {
			continue
		}
		for name, value := range entry {
			if !variableName.MatchString(name) || strings.IndexAny(value, "“‘") == 0 {
				return nil, 0
			}
		}
		return entry, length
	}
	return nil, 0
}

// ReadVariables reads a file in the form of secrets.env.
func ReadVariables(path string) (Variables, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	found, err := parseSecrets(path, text)
	variables := Variables{}
	for name, secret := range found {
		variables[name] = secret.value
	}
	return variables, err
}

// SetSecrets returns the text of secrets.env with these values, which need no quotes. Other lines stay as they are.
func (s Source) SetSecrets(values Variables) (string, error) {
	found, err := parseSecrets(s.SecretsPath, s.SecretsText)
	lines := slices.Collect(strings.Lines(s.SecretsText))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if old, known := found[name]; known {
			lines[old.line-1] = name + "=" + values[name]
		} else {
			lines = append(lines, name+"="+values[name])
		}
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return text.String(), err
}

// grantedSecrets returns the secrets that a persona's agent gets.
func (p *parser) grantedSecrets(persona string, names []string) Variables {
	key := []string{"secrets"}
	granted := Variables{}
	for i, name := range names {
		found, ok := p.secrets[name]
		if !ok {
			// The entry is not quoted: it may be a value that was pasted in place of a name.
			text := fmt.Sprintf("entry %d of %s's secrets is not a name in %s: add it there", i+1, persona, p.source.SecretsPath)
			if name == strings.ToUpper(name) && variableName.MatchString(name) {
				text = fmt.Sprintf("the secret %s is not in %s: add it there", name, p.source.SecretsPath)
			}
			if len(p.secrets) > 0 {
				text += fmt.Sprintf(" (the nearest name is %s)", nearest(name, slices.Sorted(maps.Keys(p.secrets))))
			}
			p.failAt(persona, key, text)
		}
		p.checkVariable(persona, key, name)
		for owner := range p.doc.Personas {
			if slices.Contains(TokensOf(owner).All(), name) {
				p.failAt(persona, key, fmt.Sprintf("%s is %s's chat token, and no agent gets one: remove it from secrets", name, owner))
			}
		}
		granted[name] = found.value
	}
	return granted
}
