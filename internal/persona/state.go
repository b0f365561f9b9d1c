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

// State is all that is known of a persona. The exported fields are stored as JSON, so fields may be added,
// but their keys must not change. The unexported fields are rebuilt after a restart.
type State struct {
	Session
	// Halting is the reason why the process is being ended on purpose. It is empty otherwise.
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
	ModFailure      ModFailure   `json:"mod_failure,omitzero"`
	// Windows is what this persona's own last turn has shown of the subscription.
	Windows     agent.WindowReading `json:"windows,omitzero"`
	ChosenModel ChosenModel         `json:"chosen_model,omitzero"`
	ModelLimits []ModelLimit        `json:"model_limits,omitempty"`
	// MixesModels is true once a conversation that may be resumed has had another model than the configuration's.
	MixesModels bool `json:"mixes_models,omitempty"`
	// HasLeftMain is true from the command that opens a run's own conversation until another thread's is open.
	HasLeftMain bool `json:"has_left_main,omitempty"`

	settings       Configured
	editedAt       time.Time // when the Markdown last changed
	removedAt      time.Time // when the persona was first missing from the configuration
	queue          queue
	chatsAreBehind bool
	now            time.Time
	effects        []Effect
}

// Session is the part of the state that ends with the process.
type Session struct {
	Launch            string    `json:"launch,omitempty"`
	Process           Process   `json:"process,omitempty"`
	PID               int       `json:"pid,omitempty"` // as the hooks report it
	Conversation      string    `json:"conversation,omitempty"`
	FirstConversation string    `json:"first_conversation,omitempty"`
	Transcript        string    `json:"transcript,omitempty"`
	Thread            string    `json:"thread,omitempty"` // the thread that the conversation belongs to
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
	Yielded       Yielded        `json:"yielded,omitzero"`
	Mod           Mod            `json:"mod,omitzero"`
	// ContextSize is as the mod last reported it.
	ContextSize agent.ContextSize `json:"context_size,omitzero"`
	// MainContextSize is that of the main conversation, while a run's own conversation is open.
	MainContextSize agent.ContextSize `json:"main_context_size,omitzero"`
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
	notePhase          notePhase
	chosen             message.ID // the message that a switch is for
	waitingOnTaskSince time.Time
	commandTypedAt     time.Time
	changedAt          time.Time // when the last hook fired that makes an earlier capture stale
	pressedAt          time.Time
	repairDue          bool
	sideQuestions      []int // the ids of the mod's open requests for them
	reconnects         reconnectState
	consentedDialog    string // the start-up dialog's content when a key was last pressed in it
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

// Apply advances the state by one event, and returns the effects to carry out.
func (s *State) Apply(now time.Time, event Event) []Effect {
	s.now = now
	s.effects = nil
	switch event := event.(type) {
	case MessageQueued:
		s.onMessageQueued(event)
	case RewordAsked:
		s.onRewordAsked(event)
	case CancelAsked:
		s.onCancelAsked(event)
	case SideQuestionAsked:
		s.onSideQuestionAsked(event)
	case ChatsChecked:
		s.chatsAreBehind = event.AreBehind
	case Configured:
		s.onConfigured(event)
	case RunnerChanged:
		s.onRunnerChange(event)
	case HookFired:
		s.onHookFired(event)
	case Captured:
		if s.Process.Live() && !event.At.Before(s.changedAt) {
			s.onCapture(event)
		}
	case Synced:
		s.onSynced(event)
	case ModRejected:
		s.leaveMod("the agent refuses the flag that loads the mod")
	case TranscriptRead:
		s.transcriptRead(event)
	case Halting:
		if s.Process.Live() {
			s.Halting = event.Reason
		}
	case CheckAsked:
		s.onCheckAsked(event)
	case JobRemoved:
		s.Jobs.Remove(event.Name)
		s.syncJobs()
	case JobAdjusted:
		s.Jobs.SetAdjusted(event.Name, event.Adjusted)
		s.syncJobs()
	case JobsListed:
		s.Jobs.ListedIn = s.Turn.ID
	case RetryAsked:
		s.onRetryAsked()
	case OtherRecovered:
		if event.Fault == s.Limit.Fault && !s.Limit.ResetAt.After(now) {
			s.retrySoon()
		}
	case Replied:
		s.onReplied(event)
	case Decided:
		s.decide(event)
	case RuleRemoved:
		s.Always = slices.DeleteFunc(s.Always, func(rule string) bool { return rule == event.Rule })
	case ConversationsDropped:
		s.HasLeftMain = false
	case ReleaseAsked:
		s.onReleaseAsked(event)
	case ModelChosen:
		s.onModelChosen(event)
	case CompactAsked:
		s.SlashCommand = agent.Compact
	case HandOverAsked:
		s.notePhase = noteWanted
	case InterruptAsked:
		s.onInterruptAsked(event)
	}
	if s.settings.Removed && s.since(s.removedAt) >= removalGrace {
		s.cancelQueue()
	}
	return s.effects
}

// onMessageQueued queues the message, and asks for an early reconnection if a required server has failed.
func (s *State) onMessageQueued(event MessageQueued) {
	s.queue.add(s.continueThread(event.Message))
	failed := func(server Server) bool { return server.State == agent.Failed }
	if slices.ContainsFunc(s.unconnectedRequiredServers(), failed) {
		s.reconnects.asked = true
	}
}

func (s *State) onConfigured(settings Configured) {
	if settings.Harness != s.settings.Harness {
		s.editedAt = s.now
	}
	if settings.Removed && !s.settings.Removed {
		s.removedAt = s.now
	}
	// A watchdog that has just started has no earlier settings, so a different login is not a new one.
	hadSettings := s.settings.Day != ""
	loggedIn := hadSettings && settings.Login != s.settings.Login
	s.settings = settings
	if hadSettings && !settings.Removed && s.ChosenModel.ConfiguredThen != settings.Model {
		s.ChosenModel = ChosenModel{}
	}
	if loggedIn {
		s.retrySoon()
	}
	s.syncJobs()
}

func (s *State) onCheckAsked(event CheckAsked) {
	s.Jobs.Due = true
	if event.Reset {
		s.Jobs.Resetting = true
		s.Jobs.Remove("")
	}
	s.syncJobs()
}

// onRetryAsked ends the backoff of the init prompt, the servers, the model's limit and the test prompts.
// The next launch also tries the mod again.
func (s *State) onRetryAsked() {
	s.ModFailure = ModFailure{}
	s.Init.RetryAt = time.Time{}
	s.Init.Failure = ""
	s.reconnects.asked = s.reconnects.failures != ""
	s.reconnects.retryAt = s.now
	s.Limit.RetryAt = time.Time{}
	s.ModelLimits = nil
	s.testNow()
}

// IsServing reports whether a turn is open whose answer goes to that message's sender.
func (s *State) IsServing(id message.ID) bool {
	return s.Turn.Phase != NoTurn && id != "" && s.Turn.Cause.Serves == id
}

// onReplied adds a reply to the open turn, if it answers the message that the turn serves.
func (s *State) onReplied(event Replied) {
	if !s.IsServing(event.Serves) {
		return
	}
	s.Turn.Replied = message.Outcome{
		State:  message.Answered,
		Reply:  strings.TrimSpace(s.Turn.Replied.Reply + "\n\n" + event.Text),
		Posted: event.Posted,
	}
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

// finish gives a message its final outcome. The message is not tried again.
func (s *State) finish(msg QueuedMessage, outcome message.Outcome) {
	if msg.IsInit() {
		s.initEnded(msg, outcome)
	}
	if msg.WithHarness != "" && outcome.State == message.Answered && s.threadOf(msg) == s.Thread {
		s.harnessApplied(msg.WithHarness)
	}
	if msg.HandOver {
		s.handedOver(outcome)
	}
	if !msg.Stored() {
		return
	}
	s.queue.remove(msg.ID)
	s.dropUnfinished(msg.ID)
	s.emit(Finished{msg.ID, outcome})
	for _, joined := range msg.Joined {
		s.finish(joined, outcomeOfJoined(msg.ID, outcome))
	}
	if msg.Cause.Serves != msg.ID {
		s.followUp(msg.Cause, outcome)
	}
}

// followUp sends a later turn's outcome to the sender of the message that the turn served.
// The sender has already had an answer, so a turn without text needs no notice.
func (s *State) followUp(cause message.Cause, outcome message.Outcome) {
	if cause.Serves != "" && !outcome.Silent() && !outcome.Blank {
		s.emit(FollowedUp{cause.Serves, outcome})
	}
}

// requeue puts a stored message back in the queue. Pantheon's own prompts stay due, so they need no requeuing.
func (s *State) requeue(msg QueuedMessage, why string) {
	if !msg.Stored() {
		return
	}
	for _, part := range msg.all() {
		part.Retry = part.Retry || msg.Retry
		part.Seen = false
		s.queue.remove(part.ID)
		s.queue.add(part)
		s.emit(Requeued{part, why})
	}
}

// removalGrace is how long a persona that is missing from the configuration keeps its queue. Its name may only be mistyped.
const removalGrace = 10 * time.Minute

func (s *State) cancelQueue() {
	s.dropDelivery()
	for len(s.queue.messages) > 0 {
		s.finish(s.queue.messages[0], message.Outcome{State: message.Cancelled, Reason: reasonRemoved})
	}
}
