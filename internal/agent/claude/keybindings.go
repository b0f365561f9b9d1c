package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"pantheon/internal/config"
)

// noBindings is the content of keybindings.json that leaves every key as it is by default.
const noBindings = "{}"

// keymap is the user's keybindings.json. Its bindings come on top of Claude Code's defaults.
type keymap struct {
	Blocks []struct {
		Context string `json:"context"`
		// Bindings gives the action for each chord. The action is empty if the user has unbound the chord.
		Bindings map[string]string `json:"bindings"`
	} `json:"bindings,omitempty"`
}

// readKeymap returns the bindings in a file as compact JSON. A missing or empty file has none.
func readKeymap(path string) (string, error) {
	text, err := config.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return noBindings, nil
	}
	if err != nil {
		return "", err
	}
	var parsed keymap
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		return "", err
	}
	for i, block := range parsed.Blocks {
		// Claude Code then ignores the whole file at a launch, and may keep its earlier bindings at a reload.
		if block.Context == "" || block.Bindings == nil {
			return "", fmt.Errorf(`block %d needs both "context" and "bindings"`, i+1)
		}
	}
	compact, err := json.Marshal(parsed)
	return string(compact), err
}

// parseKeymap reads what readKeymap has returned.
func parseKeymap(compact string) keymap {
	var parsed keymap
	_ = json.Unmarshal([]byte(compact), &parsed) // readKeymap has encoded it
	return parsed
}

// purpose is what a key is wanted for, in Claude Code's terms.
type purpose struct {
	// contexts are those that may be active when the key lands.
	contexts []string
	// actions all serve the purpose.
	actions []string
	// defaults are the chords that serve it unless the user has rebound them, the best first.
	defaults []string
}

// chords returns every chord that serves a purpose under this keymap, the best first.
func (k keymap) chords(wanted purpose) []string {
	candidates := slices.Clone(wanted.defaults)
	for _, block := range k.Blocks {
		for _, chord := range slices.Sorted(maps.Keys(block.Bindings)) {
			// The wanted actions belong to the first of the contexts.
			if block.Context == wanted.contexts[0] && slices.Contains(wanted.actions, block.Bindings[chord]) && canSend(normalChord(chord)) {
				candidates = append(candidates, normalChord(chord))
			}
		}
	}
	return slices.DeleteFunc(candidates, func(chord string) bool { return k.mayMeanMore(chord, wanted) })
}

// mayMeanMore reports whether the user has given a chord, or a chord that overlaps it, another meaning.
// It does not work out which of two bindings wins: a chord that has two meanings is never pressed.
func (k keymap) mayMeanMore(chord string, wanted purpose) bool {
	for _, block := range k.Blocks {
		if block.Context != "Global" && !slices.Contains(wanted.contexts, block.Context) {
			continue
		}
		for written, action := range block.Bindings {
			other := normalChord(written)
			rebound := other == chord && !slices.Contains(wanted.actions, action)
			overlaps := action != "" && (strings.HasPrefix(other, chord+" ") || strings.HasPrefix(chord, other+" "))
			if rebound || overlaps {
				return true
			}
		}
	}
	return false
}

// keyAliases are the other spellings that Claude Code accepts.
var keyAliases = map[string]string{
	"control": "ctrl", "alt": "meta", "opt": "meta", "option": "meta", "command": "cmd", "super": "cmd", "win": "cmd",
	"esc": "escape", "return": "enter", "del": "delete", "↑": "up", "↓": "down", "←": "left", "→": "right",
}

// normalChord spells a chord in one way, such as "ctrl+x ctrl+s".
func normalChord(written string) string {
	strokes := strings.Fields(strings.ToLower(written))
	for i, stroke := range strokes {
		parts := strings.Split(stroke, "+")
		for j, part := range parts {
			if usual, isAlias := keyAliases[part]; isAlias {
				parts[j] = usual
			}
		}
		slices.Sort(parts[:len(parts)-1])
		strokes[i] = strings.Join(parts, "+")
	}
	return strings.Join(strokes, " ")
}

// namedKeys are the tmux names of the keys that have names.
var namedKeys = map[string]string{
	"enter": "Enter", "escape": "Escape", "backspace": "BSpace", "home": "Home", "end": "End",
	"up": "Up", "down": "Down", "left": "Left", "right": "Right",
}

// canSend reports whether a chord of the user's reaches Claude Code as itself, and whole. A terminal cannot
// tell Ctrl+M from Enter or Ctrl+I from Tab, Ctrl+C, D and Z are taken, and Ctrl+X begins the default chords.
func canSend(chord string) bool {
	isControlKey := func(stroke, letters string) bool {
		letter, found := strings.CutPrefix(stroke, "ctrl+")
		return found && len(letter) == 1 && strings.Contains(letters, letter)
	}
	const plainLetters = "abefgklnopqrstuvwy"
	first, second, isChord := strings.Cut(chord, " ")
	if isChord {
		return isControlKey(first, plainLetters+"x") && (isControlKey(second, plainLetters) || second == "enter")
	}
	return isControlKey(first, plainLetters)
}

// tmuxKeys names a chord's keys as tmux does.
func tmuxKeys(chord string) []string {
	keys := strings.Fields(chord)
	for i, stroke := range keys {
		if name, named := namedKeys[stroke]; named {
			keys[i] = name
		} else {
			keys[i] = strings.Replace(stroke, "ctrl+", "C-", 1)
		}
	}
	return keys
}
