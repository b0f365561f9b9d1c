// Package persona decides what happens to one persona. Apply maps the state,
// an event and the time to the next state and its effects; it reads no clock,
// file or screen itself.
package persona

import (
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

// State is all that is known of a persona. The exported fields are stored, and
// so are only added to; the rest is rebuilt after a restart.
type State struct {
	Session
	// Halting is why the process is being ended, if it is on purpose.
	Halting string `json:"halting,omitempty"`
	Jobs    Jobs   `json:"jobs,omitzero"`
	Limit   Limit  `json:"limit,omitzero"`
	// SlashCommand is a command that is yet to be typed.
	SlashCommand agent.SlashCommand `json:"order,omitempty"`
	Overflows    OverflowStep       `json:"overflows,omitempty"`
	// CompactionError is why a full context could not be compacted, once the owner has been told.
	CompactionError string `json:"compaction_error,omitempty"`
	// Always holds the rules that an owner has allowed for good.
	Always          []string     `json:"always,omitempty"`
	HandOverNote    HandOverNote `json:"note,omitzero"`
	Relays          Relays       `json:"relays,omitzero"`
	Today           Today        `json:"today,omitzero"`
	Unfinished      []Unfinished `json:"unfinished,omitempty"`
	Refusals        []Refusal    `json:"refusals,omitempty"`
	AnsweredAt      time.Time    `json:"answered_at,omitzero"` // when the model last answered
	MemoryRestartAt time.Time    `json:"trimmed_at,omitzero"`  // the last restart for memory

	settings Configured
	editedAt time.Time // when the Markdown last changed
	queue    queue
	now      time.Time
	effects  []Effect
}

// Session is the part of the state that ends with the process.
type Session struct {
	Launch            string    `json:"launch,omitempty"`
	Process           Process   `json:"process,omitempty"`
	PID               int       `json:"pid,omitempty"` // as the hooks report it
	Conversation      string    `json:"conversation,omitempty"`
	FirstConversation string    `json:"first_conversation,omitempty"`
	Transcript        string    `json:"transcript,omitempty"`
	Thread            string    `json:"thread,omitempty"` // that the conversation holds
	Switch            Switch    `json:"switch,omitzero"`
	OpenedAt          time.Time `json:"opened_at,omitzero"`

	Init          Init           `json:"init,omitzero"`
	Delivery      Delivery       `json:"delivery,omitzero"`
	Turn          Turn           `json:"turn,omitzero"`
	LastTurn      Turn           `json:"last_turn,omitzero"`
	MergedPrompts []MergedPrompt `json:"joined,omitempty"`
	Tasks         []Task         `json:"tasks,omitempty"`
	Calls         []Call         `json:"calls,omitempty"`
	Requests      []Request      `json:"requests,omitempty"`
	HookDoubt     HookDoubt      `json:"hook_doubt,omitzero"`
	// Keymaps are the versions of the user's key bindings that the process may have read.
	Keymaps      []string `json:"keymaps,omitempty"`
	AgentVersion string   `json:"agent_version,omitempty"`
	Compacting   bool     `json:"compacting,omitempty"`
	// StalePasteAt is when the paste of an ended message may have returned to the box.
	StalePasteAt time.Time `json:"left_over,omitzero"`
	// SubmittedOverStash is the box as it was last submitted, if that was to bring a stashed draft back.
	SubmittedOverStash string `json:"over_stash,omitempty"`

	screen             screenState
	liveness           liveness
	leaving            leaving
	chosen             message.ID // the message that a switch is for
	waitingOnTaskSince time.Time
	commandTypedAt     time.Time
	changedAt          time.Time // of the last hook that makes an earlier look stale
	pressedAt          time.Time
	repairDue          bool
	reconnects         reconnectState
	consented          string // the dialog as it was at the last key
}

// Process is how far the agent's process has come.
type Process string

// The phases of a process.
const (
	Absent   Process = ""         // there is no runner
	Backoff  Process = "backoff"  // the runner waits to try again
	Starting Process = "starting" // the agent runs, and has not read its harness
	Running  Process = "running"
)

// Live reports whether there is an agent.
func (p Process) Live() bool { return p == Starting || p == Running }

// Apply advances the state by one event.
func (s *State) Apply(now time.Time, event Event) []Effect {
	s.now, s.effects = now, nil
	switch event := event.(type) {
	case MessageQueued:
		s.queue.add(event.Ticket)
		s.reconnects.asked = s.reconnects.asked || slices.ContainsFunc(s.lacking(), func(server Server) bool { return server.State == agent.Failed })
	case Configured:
		if event.Harness != s.settings.Harness {
			s.editedAt = now
		}
		// A watchdog that has just started sees no change in that.
		loggedIn := event.Login != s.settings.Login && s.settings.Day != ""
		if s.settings = event; loggedIn {
			s.retrySoon()
		}
		s.keepJobs()
	case RunnerChanged:
		s.onRunnerChange(event)
	case HookFired:
		if event.Launch == s.Launch && s.Process.Live() {
			s.onHook(event.Event, event.Known)
		}
	case Captured:
		if s.Process.Live() && !event.At.Before(s.changedAt) {
			s.onCapture(event)
		}
	case TranscriptRead:
		s.transcriptRead(event)
	case Halting:
		if s.Process.Live() {
			s.Halting = event.Reason
		}
	case CheckAsked:
		if s.Jobs.Due = true; event.Reset {
			s.Jobs.Resetting = true
			s.Jobs.Remove("")
		}
		s.keepJobs()
	case JobRemoved:
		s.Jobs.Remove(event.Name)
		s.keepJobs()
	case RetryAsked:
		s.Init.RetryAt, s.Init.Failure = time.Time{}, ""
		s.reconnects.asked, s.reconnects.retryAt = s.reconnects.trouble != "", now
		s.Limit.RetryAt = time.Time{}
		s.testNow()
	case OtherRecovered:
		if event.Fault == s.Limit.Fault && !s.Limit.ResetAt.After(now) {
			s.retrySoon()
		}
	case Replied:
		if turn := &s.Turn; turn.Phase != NoTurn && turn.Cause.Serves == event.Serves {
			turn.Replied = message.Outcome{State: message.Answered, Reply: strings.TrimSpace(turn.Replied.Reply + "\n\n" + event.Text), Posted: event.Posted}
		}
	case Decided:
		s.decide(event)
	case RuleRemoved:
		s.Always = slices.DeleteFunc(s.Always, func(rule string) bool { return rule == event.Rule })
	case CompactAsked:
		s.SlashCommand = agent.Compact
	case HandOverAsked:
		s.leaving = noteWanted
	case InterruptAsked:
		s.Turn.Interrupt = s.Turn.Phase == TurnRunning
		s.Turn.Escapes, s.Turn.Reason = 0, event.Reason
	}
	if s.settings.Removed {
		s.cancelQueue()
	}
	return s.effects
}

func (s *State) emit(effect Effect) { s.effects = append(s.effects, effect) }

func (s *State) since(t time.Time) time.Duration { return s.now.Sub(t) }

func (s *State) hasKey(action agent.Action) bool { return s.screen.View.Bindings.Has(action) }

// press does nothing for an action that has no key of known meaning.
func (s *State) press(action agent.Action) {
	if !s.hasKey(action) {
		return
	}
	s.pressedAt = s.now
	s.emit(Press{action})
}

// finish ends a ticket for good.
func (s *State) finish(ticket QueuedMessage, outcome message.Outcome) {
	if ticket.IsInit() {
		s.initEnded(ticket, outcome)
	}
	if ticket.HandOver {
		s.handedOver(outcome)
	}
	if !ticket.Stored() {
		return
	}
	s.queue.remove(ticket.ID)
	s.dropUnfinished(ticket.ID)
	s.emit(Finished{ticket.ID, outcome})
	if ticket.Cause.Serves != ticket.ID {
		s.followUp(ticket.Cause, outcome)
	}
}

// followUp passes a later turn's outcome on. The sender has had an answer, so a turn without text needs no notice.
func (s *State) followUp(cause message.Cause, outcome message.Outcome) {
	if cause.Serves != "" && !outcome.Silent() && !outcome.Blank {
		s.emit(FollowedUp{cause.Serves, outcome})
	}
}

// requeue needs to do nothing for Pantheon's own prompts, which stay due.
func (s *State) requeue(ticket QueuedMessage, why string) {
	if ticket.Stored() {
		s.queue.remove(ticket.ID)
		s.queue.add(ticket)
		s.emit(Requeued{ticket, why})
	}
}

func (s *State) cancelQueue() {
	s.dropDelivery()
	for len(s.queue.tickets) > 0 {
		s.finish(s.queue.tickets[0], message.Outcome{State: message.Cancelled, Reason: "the persona was removed from the configuration"})
	}
}
