// Package control has the types that cross the watchdog's Unix socket, and the client. Package api has the handlers.
package control

import (
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/warning"
)

// PersonaHeader carries the identity of a caller inside a pane.
const PersonaHeader = "Pantheon-Persona"

// LaunchHeader names the launch whose mod is calling.
const LaunchHeader = "Pantheon-Launch"

// Status is the answer of `pantheon status`.
type Status struct {
	Watchdog Watchdog  `json:"watchdog"`
	Personas []Persona `json:"personas"`
}

// Database says whether another program has locked the database.
type Database struct {
	Locked bool `json:"locked"`
}

// Watchdog describes the watchdog's process. PID is 0 when none runs.
type Watchdog struct {
	PID        int `json:"pid"`
	Goroutines int `json:"goroutines,omitempty"`
}

// Persona is one persona's status.
type Persona struct {
	Name         string         `json:"name"`
	DisplayName  string         `json:"display_name"`
	Description  string         `json:"description"`
	State        persona.Status `json:"state"`
	PID          int            `json:"pid"`
	Conversation string         `json:"conversation"`
	Queued       int            `json:"queued"`
	Restarts     int            `json:"restarts"`
	Billing      string         `json:"billing"`
	// AgentVersion is the version of the running agent, or else of the next one to start. It is empty if it is not known.
	AgentVersion string `json:"agent_version"`
	// Model is the configuration's, or the one that an owner has chosen. It is empty for the agent's own default.
	Model string `json:"model,omitempty"`
	// Delivery is how messages reach the running agent, or the next one if none runs. WhyKeys says why the mod is not used.
	Delivery agent.Way `json:"delivery"`
	WhyKeys  string    `json:"why_keys,omitempty"`
	// Work is zero while the persona has no turn and no background task.
	Work Work `json:"work,omitzero"`
	// AnsweredAt is when its model last answered.
	AnsweredAt time.Time      `json:"answered_at,omitzero"`
	Holds      []persona.Hold `json:"holds"`
	Usage      Usage          `json:"usage"`
	Chats      []chat.Status  `json:"chats"`
	Warnings   warning.List   `json:"warnings"`
}

// Model is the model that a persona is to have, and the one in its configuration. Each is empty for the agent's own default.
type Model struct {
	Name, Configured string
	// NeedsRestart is true until the persona has a process with these settings.
	NeedsRestart bool
}

// Send asks to queue a message.
type Send struct {
	To     string `json:"to"`
	Text   string `json:"text"`
	From   string `json:"from,omitempty"`
	Thread string `json:"thread,omitempty"`
	// Key makes it safe to repeat the request: one key gives one message.
	Key string `json:"key,omitempty"`
	// Wait announces that the caller will wait for the answer.
	Wait bool `json:"wait,omitempty"`
}

// Receipt is a message's current state, with its answer if it has one.
type Receipt struct {
	ID     message.ID    `json:"id"`
	State  message.State `json:"state"`
	Reply  string        `json:"reply"`
	Reason string        `json:"reason"`
	// Said is everything that the model wrote in the turn.
	Said string `json:"said,omitempty"`
	// Note tells a person what to expect, such as a wait for a stopped persona.
	Note string `json:"note,omitempty"`
}

// ReceiptOf builds the receipt of a stored message. A persona gets the whole answer as the reply, and a script only the final
// text.
func ReceiptOf(m message.Message, forPersona bool) Receipt {
	receipt := Receipt{ID: m.ID, State: m.State, Reply: m.Reply, Reason: m.Reason, Said: m.Outcome().Everything()}
	if forPersona {
		receipt.Reply = m.Outcome().WholeAnswer()
	}
	return receipt
}

// Post asks a persona's bot to say something.
type Post struct {
	As    string `json:"as,omitempty"`
	Place string `json:"place"`
	Text  string `json:"text,omitempty"`
	File  string `json:"file,omitempty"` // an absolute path
	// Key makes it safe to repeat the request: one key gives one post.
	Key string `json:"key,omitempty"`
}

// Posted is the result of a Post: it was sent, was refused, or is still pending.
type Posted struct {
	ID     string `json:"id"`
	Place  string `json:"place"`
	State  string `json:"state"`
	Reason string `json:"reason"`
}

// PairingCode makes an owner of whoever sends it to a bot.
type PairingCode struct {
	Code    string    `json:"code"`
	Expires time.Time `json:"expires"`
	// Links has a link for each bot that can take the code that way. Opening the link sends the code to the bot.
	Links []string `json:"links,omitempty"`
}

// Pairing is an owner who became one by sending a pairing code.
type Pairing struct {
	Service place.Service `json:"service"`
	User    string        `json:"user"`
	Name    string        `json:"name"`
	At      time.Time     `json:"at"`
}

// Tool is one MCP server in one persona's session.
type Tool struct {
	Persona  string            `json:"persona"`
	Server   string            `json:"server"`
	State    agent.ServerState `json:"state"`
	Source   agent.Source      `json:"source"`
	Required bool              `json:"required"`
}

// Check is one finding of `pantheon doctor`. A failure has a fix.
type Check struct {
	Agent   string `json:"agent,omitempty"` // in a self-test
	Check   string `json:"check"`
	Persona string `json:"persona,omitempty"`
	OK      bool   `json:"ok"`
	Text    string `json:"text"`
	Fix     string `json:"fix"`
	// Way is the way of delivery that a step of the self-test has checked. It is empty if the step holds for every way.
	Way agent.Way `json:"way,omitempty"`
	// Warning is true if the check is OK, and its Fix is advice.
	Warning bool `json:"warning,omitempty"`
	// Cause tells apart the failures of one check, where they need different remedies.
	Cause CheckCause `json:"cause,omitempty"`
}

// CheckCause is why a check has failed.
type CheckCause string

// NoLogin means that the agent finds no login at all. It is not used for a login that the provider refuses.
const NoLogin CheckCause = "no_login"

// Approvals lists the requests that wait for an owner, and the rules that an owner has allowed permanently.
type Approvals struct {
	Requests []Request `json:"requests"`
	Rules    []Rule    `json:"rules"`
}

// Request is an open approval request.
type Request struct {
	Persona string `json:"persona"`
	approval.Request
	Since time.Time `json:"since"`
}

// Rule is something that a persona may use without asking.
type Rule struct {
	Persona string `json:"persona"`
	Rule    string `json:"rule"`
}

// Verb is a command to one persona.
type Verb string

// The verbs.
const (
	Up             Verb = "up"
	Down           Verb = "down"
	Restart        Verb = "restart"
	RestartFresh   Verb = "restart-fresh"
	RestartBlank   Verb = "restart-blank" // fresh, with no hand-over note
	Compact        Verb = "compact"
	Interrupt      Verb = "interrupt"
	Heartbeat      Verb = "heartbeat"
	HeartbeatReset Verb = "heartbeat-reset"
)

// Done is the result of a request that returns nothing else.
type Done struct {
	Note string `json:"note,omitempty"`
}

// Text is a request or a result that is only text.
type Text struct {
	Text string `json:"text"`
}

// Delegation hands the caller's present message to another persona.
type Delegation struct {
	To      string `json:"to"`
	Task    string `json:"task"`
	Context string `json:"context"`
}

// Reply answers the caller's present message before its turn ends.
type Reply struct {
	Text string `json:"text"`
}

// ThreadRequest asks for a chat thread. An empty Place means the thread of the caller's current message.
type ThreadRequest struct {
	Persona string `json:"persona,omitempty"`
	Place   string `json:"place,omitempty"`
}

// Recall searches a persona's episodes.
type Recall struct {
	Persona string `json:"persona,omitempty"`
	Query   string `json:"query"`
}

// Forget asks to erase episodes. With no IDs, it erases the persona's whole memory.
type Forget struct {
	Persona string  `json:"persona"`
	IDs     []int64 `json:"ids,omitempty"`
}

// Note asks to read a channel's note, or to replace it if Text is set. A persona always gets the note of its current channel.
type Note struct {
	Persona string  `json:"persona,omitempty"`
	Channel string  `json:"channel,omitempty"`
	Text    *string `json:"text,omitempty"`
}

// Mention is a thread that names a work item.
type Mention struct {
	Place   string    `json:"place"`
	Link    string    `json:"link"`
	Private bool      `json:"private"`
	At      time.Time `json:"at"`
}
