package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// These are Telegram's limits. Its menu holds 100 commands, of which Pantheon adds up to three.
const (
	maxMenuCommands    = 97
	maxMenuDescription = 256
)

var menuCommandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

// reservedMenuCommands never reach a persona.
var reservedMenuCommands = []string{"start", "pantheon"}

// MenuCommand is an entry of a bot's command menu. Its name has no slash.
type MenuCommand struct{ Name, Description string }

// HasCommand reports whether the persona lists a command as its own.
func (p Persona) HasCommand(name string) bool {
	return slices.ContainsFunc(p.Commands, func(command MenuCommand) bool { return command.Name == name })
}

// menuCommands returns a persona's commands in the order in which they are written.
func (p *parser) menuCommands(persona string, own, defaults section) (commands []MenuCommand) {
	table := []string{"personas", persona, "commands"}
	descriptions := own.Commands
	if p.positions.line(table...) == 0 {
		table = []string{"defaults", "commands"}
		descriptions = defaults.Commands
	}
	for _, pos := range p.positions {
		if len(pos.key) != len(table)+1 || !slices.Equal(pos.key[:len(table)], table) {
			continue
		}
		name := pos.key[len(table)]
		command := MenuCommand{Name: name, Description: strings.TrimSpace(descriptions[name])}
		if problem := command.problem(); problem != "" {
			p.fail(pos.line, "commands: "+problem)
		}
		commands = append(commands, command)
	}
	if len(commands) > maxMenuCommands {
		p.fail(p.positions.line(table...),
			fmt.Sprintf("commands has %d entries, and Telegram's menu has room for %d beside Pantheon's own", len(commands), maxMenuCommands))
	}
	return commands
}

// FitMenu returns those of the commands that a menu can hold, and the names of the others.
// It shortens a description that is too long.
func FitMenu(commands []MenuCommand) (menu []MenuCommand, leftOut []string) {
	for _, command := range commands {
		if runes := []rune(command.Description); len(runes) > maxMenuDescription {
			command.Description = string(runes[:maxMenuDescription-1]) + "…"
		}
		// pantheon.toml may assign /stop and /cancel to a persona. They are not imported from a harness, because that would
		// silently take away the way to stop a turn.
		isPantheons := command.Name == "stop" || command.Name == "cancel"
		if command.problem() == "" && !isPantheons && len(menu) < maxMenuCommands {
			menu = append(menu, command)
		} else {
			leftOut = append(leftOut, command.Name)
		}
	}
	return menu, leftOut
}

// problem says why the command cannot be in a menu. It is empty if it can.
func (c MenuCommand) problem() string {
	switch {
	case !menuCommandName.MatchString(c.Name):
		return fmt.Sprintf("%.40q cannot name a command on Telegram: use up to 32 of a-z, 0-9 and _, without the slash", c.Name)
	case slices.Contains(reservedMenuCommands, c.Name):
		return fmt.Sprintf("Pantheon answers /%s itself: choose another name", c.Name)
	case c.Description == "" || utf8.RuneCountInString(c.Description) > maxMenuDescription:
		return fmt.Sprintf("%s needs a description of 1 to %d characters", c.Name, maxMenuDescription)
	}
	return ""
}
