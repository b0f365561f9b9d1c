package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/config"
)

// slashCommands are Pantheon's own entries in a bot's command menu. Each is named after its verb.
var slashCommands = []config.MenuCommand{
	{Name: string(Stop), Description: "Stop the running turn"},
	{Name: string(Cancel), Description: "Take back your waiting messages"},
	{Name: string(Menu), Description: "Status, restart and more"},
}

// menuButton is one of the buttons that /pantheon shows. NAME stands for the persona.
type menuButton struct {
	verb  Verb
	label string
	// question asks for a second press. It is set for a command that loses something.
	question string
}

var menuButtons = []menuButton{
	{Status, "Status", ""},
	{Jobs, "Jobs", ""},
	{Peek, "Show the screen", ""},
	{Compact, "Compact", "Compact NAME's conversation? A summary takes its place, so details are lost."},
	{Restart, "Restart", "Restart NAME? It keeps its conversation, but its running turn and background tasks end."},
	{Fresh, "New conversation", "Give NAME a new conversation? Its running turn ends, and it leaves the present conversation for good."},
	{Help, "Help", ""},
}

// menuMark begins the value of each of these buttons. The verb and the persona follow, and then for a second press the
// time of the question. With a persona's longest name, that is within Telegram's 64 bytes.
const menuMark = "menu"

// MenuOf returns the command menu of a persona's bot. The persona's own commands come first, and take precedence.
func MenuOf(p config.Persona) []config.MenuCommand {
	menu := slices.Clone(p.Commands)
	for _, command := range slashCommands {
		if !p.HasCommand(command.Name) {
			menu = append(menu, command)
		}
	}
	return menu
}

// ParseSlash reports whether a text is one of Pantheon's entries in a command menu. handle is the bot that the text
// names, as in "/stop@handle", in lower case.
func ParseSlash(text string, personas []string) (command Command, handle string, isCommand bool) {
	first, rest := cutWord(text)
	word, isMarked := strings.CutPrefix(strings.ToLower(first), "/")
	name, handle, _ := strings.Cut(word, "@")
	isOwn := slices.ContainsFunc(slashCommands, func(own config.MenuCommand) bool { return own.Name == name })
	if !isMarked || !isOwn {
		return Command{}, "", false
	}
	return withArguments(Verb(name), rest, personas), handle, true
}

// Offer returns the post that answers a command which only leads to buttons. For any other command, text is empty.
func (c Command) Offer(now time.Time) (text string, buttons []approval.Button) {
	name := c.Persona()
	switch {
	case c.Verb == Menu && c.checkOnlyPersona() == nil:
		for _, button := range menuButtons {
			buttons = append(buttons, approval.Button{Label: button.label, Value: fmt.Sprintf("%s %s %s", menuMark, button.verb, name)})
		}
		return "Commands for " + name + ":", buttons
	case c.Unconfirmed:
		button, _ := menuButtonOf(c.Verb) // only a button of the menu is unconfirmed
		yes := approval.Button{
			Label: "Yes, " + strings.ToLower(button.label),
			Value: fmt.Sprintf("%s %s %s %d", menuMark, c.Verb, name, now.Unix()),
		}
		return strings.ReplaceAll(button.question, "NAME", name), []approval.Button{yes}
	}
	return "", nil
}

func menuButtonOf(verb Verb) (menuButton, bool) {
	at := slices.IndexFunc(menuButtons, func(button menuButton) bool { return button.verb == verb })
	if at < 0 {
		return menuButton{}, false
	}
	return menuButtons[at], true
}

// parseMenuButton reads a value that Offer has made.
func parseMenuButton(value string) (Command, bool) {
	mark, rest := cutWord(value)
	verb, rest := cutWord(rest)
	name, askedAt := cutWord(rest)
	button, isKnown := menuButtonOf(Verb(verb))
	if mark != menuMark || !isKnown {
		return Command{}, false
	}
	command := Command{Verb: button.verb, Addressed: name}
	if seconds, err := strconv.ParseInt(askedAt, 10, 64); err == nil {
		command.AskedAt = time.Unix(seconds, 0)
	} else {
		command.Unconfirmed = button.question != ""
	}
	return command, true
}

// confirmationLife is how long the button for a second press works. It stays in the chat, where a later tap may be a slip.
const confirmationLife = 2 * time.Minute

// confirmation is one question that was asked before a command.
type confirmation struct {
	verb    Verb
	persona string
	askedAt int64
}

func (c Command) hasLapsed() bool {
	return !c.AskedAt.IsZero() && time.Since(c.AskedAt) > confirmationLife
}

// useConfirmation refuses a second press that comes late, or that has been made before.
func (c *Commands) useConfirmation(command Command) error {
	if command.AskedAt.IsZero() {
		return nil
	}
	_, isUsed := c.confirmed.LoadOrStore(confirmation{command.Verb, command.Persona(), command.AskedAt.Unix()}, true)
	if isUsed || command.hasLapsed() {
		return fmt.Errorf("that button works once, and for two minutes. If you still want it, send `!%s %s`", command.Verb, command.Persona())
	}
	return nil
}
