// Package command parses and carries out the commands that an owner gives from a chat. None needs a model.
//
// To add a command:
//  1. Add a Verb, and list it in typedVerbs.
//  2. Add a line to the help text.
//  3. Add a case to the switch in Commands.carryOut.
package command

import (
	"cmp"
	"slices"
	"strings"

	"pantheon/internal/approval"
)

// Verb is a command's first word.
type Verb string

// The verbs. Decide is never typed: it stands for !approve, !deny, !answer and a pressed button.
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

// typedVerbs are the verbs that Parse accepts after a "!".
var typedVerbs = []Verb{Help, Status, Jobs, Peek, Keys, Stop, Restart, Fresh, Compact}

// verdicts are the words that decide an approval request.
var verdicts = map[Verb]approval.Verdict{"approve": approval.Allow, "deny": approval.Deny, "answer": approval.Open}

// Command is one command, and who gave it.
type Command struct {
	Verb Verb
	By   string
	// Named is the persona that follows the verb, and Addressed the one that the message would have gone to.
	Named, Addressed string
	Words            []string // what follows the verb and the persona's name
	Reply            approval.Reply
}

// Parse reports whether a text is a command. Any other word after a "!" is the persona's to read.
func Parse(text string, personas []string) (Command, bool) {
	words := strings.Fields(text)
	if len(words) == 0 || !strings.HasPrefix(words[0], "!") {
		return Command{}, false
	}
	verb := Verb(strings.ToLower(words[0][1:]))
	args := words[1:]
	if verdict, ok := verdicts[verb]; ok {
		return Command{Verb: Decide, Reply: parseReply(verdict, args)}, true
	}
	command := Command{Verb: verb, Words: args}
	first := strings.ToLower(strings.TrimPrefix(cmp.Or(args...), "@"))
	if slices.Contains(personas, first) {
		command.Named = first
		command.Words = args[1:]
	}
	return command, slices.Contains(typedVerbs, verb)
}

// parseReply reads a request's id, and then the reason for a denial or the words of an answer.
func parseReply(verdict approval.Verdict, args []string) approval.Reply {
	reply := approval.Reply{Verdict: verdict}
	if len(args) == 0 {
		return reply
	}
	reply.Request = strings.Trim(strings.ToLower(args[0]), "`")
	rest := strings.Join(args[1:], " ")
	if verdict == approval.Deny {
		reply.Reason = rest
	} else if rest != "" {
		reply.Answers = []string{rest}
	}
	return reply
}

// Pressed returns the command behind a button.
func Pressed(value string) (Command, bool) {
	reply, ok := approval.ParseValue(value)
	return Command{Verb: Decide, Reply: reply}, ok
}

// Persona returns the name of the persona that the command is for, or "" if that is not known.
func (c Command) Persona() string { return cmp.Or(c.Named, c.Addressed) }

// Receipt returns the text to post at once for a command that takes a while, and "" for any other command.
func (c Command) Receipt() string {
	doing := map[Verb]string{Stop: "Stopping the turn of ", Restart: "Restarting ", Fresh: "Starting a new conversation for "}[c.Verb]
	if doing == "" || c.Persona() == "" || len(c.Words) > 0 {
		return ""
	}
	return doing + c.Persona() + "…"
}
