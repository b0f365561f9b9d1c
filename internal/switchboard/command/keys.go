package command

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"pantheon/internal/approval"
)

// keyLag is how long a pressed key takes to show in the pane.
const keyLag = time.Second

// peekKey is an owner's id in the chat, and the persona whose pane that owner has seen.
type peekKey struct{ owner, persona string }

// peek shows a persona's pane, and remembers its stamp for this owner's next !keys.
func (c *Commands) peek(ctx context.Context, command Command) (string, error) {
	name := command.Persona()
	text, stamp, err := c.Personas.Peek(ctx, name)
	c.shown.Store(peekKey{command.User, name}, stamp)
	return name + " shows:\n\n" + approval.Fence(text), err
}

// pressKeys presses keys in the dialog that this owner last saw. One peek is good for one !keys.
func (c *Commands) pressKeys(ctx context.Context, command Command) error {
	if err := command.checkHasPersona(); err != nil {
		return err
	}
	keys, err := keysOf(command.Words)
	if err != nil {
		return err
	}
	stamp, _ := c.shown.LoadAndDelete(peekKey{command.User, command.Persona()})
	seen, _ := stamp.(string)
	if err := c.Personas.PressKeys(ctx, command.Persona(), seen, keys); err != nil {
		return err
	}
	time.Sleep(keyLag)
	return nil
}

// keysOf turns words into key names. A key that may close a dialog can only come last, so that no key lands on the
// screen that follows the dialog.
func keysOf(words []string) ([]string, error) {
	const maxKeys = 10
	moving := []string{"Up", "Down", "Left", "Right", "Tab", "Space"}
	closing := strings.Fields("Enter Escape 1 2 3 4 5 6 7 8 9 y n")
	refusal := errors.New("give up to ten of Up, Down, Left, Right, Tab and Space, and last perhaps Enter, Esc, y, n or a digit")
	var keys []string
	for i, word := range words {
		known := moving
		if i == len(words)-1 {
			known = slices.Concat(moving, closing)
		}
		at := slices.IndexFunc(known, func(key string) bool {
			return strings.EqualFold(key, word) || key == "Escape" && strings.EqualFold(word, "esc")
		})
		if at < 0 {
			return nil, refusal
		}
		keys = append(keys, known[at])
	}
	if len(keys) == 0 || len(keys) > maxKeys {
		return nil, refusal
	}
	return keys, nil
}
