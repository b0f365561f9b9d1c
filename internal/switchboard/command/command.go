// Package command parses and carries out the commands that people give to Pantheon itself from a chat.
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
	"time"
	"unicode"

	"pantheon/internal/approval"
	"pantheon/internal/message/place"
)

// Verb is a command's first word.
type Verb string

// The verbs. Decide is never typed: it stands for !approve, !deny, !answer and a request's button. Menu is typed only
// after a slash.
const (
	Help    Verb = "help"
	Status  Verb = "status"
	Jobs    Verb = "jobs"
	Usage   Verb = "usage"
	Model   Verb = "model"
	Login   Verb = "login"
	Peek    Verb = "peek"
	Keys    Verb = "keys"
	Stop    Verb = "stop"
	Cancel  Verb = "cancel"
	Aside   Verb = "btw"
	Restart Verb = "restart"
	Fresh   Verb = "fresh"
	Compact Verb = "compact"
	Decide  Verb = "decide"
	Menu    Verb = "pantheon"
)

// typedVerbs are the verbs that Parse accepts after a "!".
var typedVerbs = []Verb{Help, Status, Jobs, Usage, Model, Login, Peek, Keys, Stop, Cancel, Aside, Restart, Fresh, Compact}

// verdicts are the words that decide an approval request.
var verdicts = map[Verb]approval.Verdict{"approve": approval.Allow, "deny": approval.Deny, "answer": approval.Open}

// Command is one command, and who gave it.
type Command struct {
	Verb Verb
	// By is the name of whoever gave it, and User is their id in the chat.
	By, User string
	Source   Source
	// Named is the persona that follows the verb, and Addressed the one that the message would have gone to.
	Named, Addressed string
	Words            []string // what follows the verb and the persona's name
	Text             string   // those words as they were written
	All              bool     // Cancel is for everybody's messages
	Reply            approval.Reply
	// Unconfirmed is true for the first press of a menu button that needs confirmation. AskedAt is set for the confirming
	// press, to the time at which the confirmation was asked for.
	Unconfirmed bool
	AskedAt     time.Time
}

// Source is where a command was given.
type Source struct {
	Place place.Place
	// DirectTo is the persona in whose direct messages that is, if it is in any.
	DirectTo string
	// BeginsThread is true if the command is at the top level of a chat in which each message begins a thread.
	BeginsThread bool
	// MayLackBot is true if the persona was addressed by its name alone, which also works where its bot is no member.
	MayLackBot bool
}

// Parse returns the command in a text, and reports whether there is one. A "!" before any other word makes no command,
// so that text goes to a persona.
func Parse(text string, personas []string) (Command, bool) {
	first, rest := cutWord(text)
	word, isMarked := strings.CutPrefix(first, "!")
	if !isMarked {
		return Command{}, false
	}
	verb := Verb(strings.ToLower(word))
	if verdict, ok := verdicts[verb]; ok {
		return Command{Verb: Decide, Reply: parseReply(verdict, strings.Fields(rest))}, true
	}
	return withArguments(verb, rest, personas), slices.Contains(typedVerbs, verb)
}

// withArguments makes a command of a verb and the text that follows it.
func withArguments(verb Verb, text string, personas []string) Command {
	command := Command{Verb: verb}
	if word, rest := cutWord(text); verb == Cancel && strings.EqualFold(word, "all") {
		command.All = true
		text = rest
	}
	if word, rest := cutWord(text); slices.Contains(personas, asName(word)) {
		command.Named = asName(word)
		text = rest
	}
	command.Words = strings.Fields(text)
	command.Text = text
	return command
}

// cutWord returns a text's first word, and the rest with its line breaks.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func asName(word string) string { return strings.ToLower(strings.TrimPrefix(word, "@")) }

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
	if command, isOfMenu := parseMenuButton(value); isOfMenu {
		return command, true
	}
	reply, ok := approval.ParseValue(value)
	return Command{Verb: Decide, Reply: reply}, ok
}

// Persona returns the name of the persona that the command is for, or "" if that is not known.
func (c Command) Persona() string { return cmp.Or(c.Named, c.Addressed) }

// WhyNotForGuests returns what to tell a guest who gives the command. It is empty if a guest may give it.
func (c Command) WhyNotForGuests() string {
	const refusal = "Only an owner can do that."
	switch {
	case c.Verb != Cancel:
		return refusal
	case !c.cancelsOnlyOwn():
		return refusal + " `!cancel` by itself takes back your own waiting messages."
	}
	return ""
}

// Receipt returns the text to post at once for a command that takes a while, and "" for any other command.
// A confirmation that has lapsed gets none.
func (c Command) Receipt() string {
	doing := map[Verb]string{Restart: "Restarting ", Fresh: "Starting a new conversation for "}[c.Verb]
	if doing == "" || c.Persona() == "" || len(c.Words) > 0 || c.hasLapsed() {
		return ""
	}
	return doing + c.Persona() + "…"
}
