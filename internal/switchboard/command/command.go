// Package command is the commands that an owner gives from a chat. None needs a model.
package command

import (
	"cmp"
	"slices"
	"strings"

	"pantheon/internal/approval"
)

// Verb is a command's first word.
type Verb string

// The verbs. A button is a Decide too.
const (
	Help    Verb = "help"
	Status  Verb = "status"
	Jobs    Verb = "jobs"
	Peek    Verb = "peek"
	Keys    Verb = "keys"
	Stop    Verb = "stop"
	Restart Verb = "restart"
	Fresh   Verb = "fresh"
	Compact Verb = "compact"
	Decide  Verb = "decide"
)

// Command is one command, and who gave it.
type Command struct {
	Verb Verb
	By   string
	// Named is the persona that follows the verb, and Addressed the one that the message would have gone to.
	Named, Addressed string
	Words            []string // the rest
	Reply            approval.Reply
}

// Parse reports whether a text is a command. Any other word after a "!" is the persona's to read.
func Parse(text string, personas []string) (Command, bool) {
	words := strings.Fields(text)
	if len(words) == 0 || !strings.HasPrefix(words[0], "!") {
		return Command{}, false
	}
	verb, words := Verb(strings.ToLower(words[0][1:])), words[1:]
	if verdict, decides := map[Verb]approval.Verdict{"approve": approval.Allow, "deny": approval.Deny, "answer": approval.Open}[verb]; decides {
		reply := approval.Reply{Request: strings.Trim(strings.ToLower(cmp.Or(words...)), "`"), Verdict: verdict}
		if rest := strings.Join(words[min(len(words), 1):], " "); verdict == approval.Deny {
			reply.Reason = rest
		} else if rest != "" {
			reply.Answers = []string{rest}
		}
		return Command{Verb: Decide, Reply: reply}, true
	}
	command := Command{Verb: verb, Words: words}
	if first := strings.ToLower(strings.TrimPrefix(cmp.Or(words...), "@")); slices.Contains(personas, first) {
		command.Named, command.Words = first, words[1:]
	}
	return command, slices.Contains([]Verb{Help, Status, Jobs, Peek, Keys, Stop, Restart, Fresh, Compact}, verb)
}

// Pressed returns the command behind a button.
func Pressed(value string) (Command, bool) {
	reply, ok := approval.ParseValue(value)
	return Command{Verb: Decide, Reply: reply}, ok
}

// Persona is the one that the command is for, if it is known.
func (c Command) Persona() string { return cmp.Or(c.Named, c.Addressed) }

// Receipt is what is said at once of a command that takes a while.
func (c Command) Receipt() string {
	doing := map[Verb]string{Stop: "Stopping the turn of ", Restart: "Restarting ", Fresh: "Starting a new conversation for "}[c.Verb]
	if doing == "" || c.Persona() == "" || len(c.Words) > 0 {
		return ""
	}
	return doing + c.Persona() + "…"
}
