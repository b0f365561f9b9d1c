package persona

import (
	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/cron"
	"pantheon/internal/message"
)

// An Effect is something to record or to do. The state and all of one event's
// records are committed together, before anything is typed.
type Effect interface{ effect() }

// Paste records an attempt and pastes the message's envelope.
type Paste struct{ Message QueuedMessage }

// Submit records an attempt and hands the message's envelope to the mod, as the request with that id.
type Submit struct {
	Message QueuedMessage
	Request int
}

// Abort has the mod stop the running turn.
type Abort struct{ Request int }

// Yield has the mod end a turn as soon as that loses nothing: before the model's first output, or in place of its next request.
type Yield struct {
	Request int
	Turn    string
}

// AskAside has the mod put a question to a copy of the conversation.
type AskAside struct {
	Request int
	Text    string
}

// AnsweredAside is the answer to a side question, or the reason for none.
type AnsweredAside struct {
	Request         int
	Answer, Refusal string
}

// Press sends the keys of an action.
type Press struct{ Action agent.Action }

// LeaveCopyMode ends tmux's copy mode.
type LeaveCopyMode struct{}

// Replace ends the process on purpose, so that a new one starts. Unlike Kill, it does not count as a crash.
type Replace struct{ Why string }

// Kill ends the process as a crash would, so that the running message is tried again.
type Kill struct{ Why string }

// Notice is something that the owner should hear once. Its text is appended to the persona's name.
type Notice struct{ Text string }

// Recovered says that the model answers again.
type Recovered struct{ Fault agent.Fault }

// Asked sends an approval request to the origin of the message that it serves, or else to ReportTo.
type Asked struct {
	Request  approval.Request
	Serves   message.ID
	ReportTo string
}

// Settled records the decision that ended a request.
type Settled struct {
	Request  approval.Request
	Decision approval.Decision
}

// Started records that the agent has taken a message, and the message whose turn it has joined, if any.
type Started struct{ ID, JoinedTo message.ID }

// Moved records that a waiting message belongs to another thread's conversation.
type Moved struct {
	ID     message.ID
	Thread string
}

// GaveWay records that a message waits because only the reserve is left of a usage window. A job's run counts as late from then on.
type GaveWay struct {
	Message QueuedMessage
	Window  agent.Window
}

// Released records that a job's run and its chain no longer wait because of the usage reserve.
type Released ReleaseAsked

// Noted adds a step to a message's history.
type Noted struct {
	ID   message.ID
	Text string
}

// Requeued records that a message will be offered again.
type Requeued struct {
	Message QueuedMessage
	Why     string
}

// Reworded records a waiting message's new wording.
type Reworded RewordAsked

// Finished records a message's end, which goes to its origin.
type Finished struct {
	ID      message.ID
	Outcome message.Outcome
}

// FollowedUp sends a later turn's outcome to the origin of the message that it served.
type FollowedUp struct {
	Serves  message.ID
	Outcome message.Outcome
}

// Remind queues a prompt that asks for a task's result, which came in during another origin's turn.
type Remind struct{ Task Task }

// Fired records a job's run that the session has begun by itself. The run becomes the message with this ID.
type Fired struct {
	ID  message.ID
	Job cron.Job
}

// ScheduleJobs replaces the list of the session's jobs that the watchdog runs.
type ScheduleJobs struct{ Jobs []cron.Job }

// Called records a call of an MCP tool. Denial is set if the policy refused it.
type Called struct {
	Tool, Denial string
	Message      message.ID
}

// Bound records a thread's conversation. An empty Conversation removes the thread's binding.
type Bound Binding

// Remembered records an episode. Prompt is set only if no message opened the turn.
type Remembered struct {
	Conversation   string
	Opener, Serves message.ID
	// Scope is the episode's if neither of those messages is stored.
	Scope         message.Scope
	Prompt, Reply string
}

// Forgot records that a conversation was compacted, and so no longer has its earlier turns.
type Forgot struct{ Conversation string }

// TurnEnded records a turn, whoever started it.
type TurnEnded struct {
	Turn  Turn
	State message.State
}

func (Called) effect()        {}
func (Bound) effect()         {}
func (Remembered) effect()    {}
func (Forgot) effect()        {}
func (Kill) effect()          {}
func (Notice) effect()        {}
func (Recovered) effect()     {}
func (Asked) effect()         {}
func (Settled) effect()       {}
func (Paste) effect()         {}
func (Submit) effect()        {}
func (Abort) effect()         {}
func (Press) effect()         {}
func (LeaveCopyMode) effect() {}
func (Replace) effect()       {}
func (Started) effect()       {}
func (Noted) effect()         {}
func (Requeued) effect()      {}
func (Finished) effect()      {}
func (FollowedUp) effect()    {}
func (Remind) effect()        {}
func (Fired) effect()         {}
func (ScheduleJobs) effect()  {}
func (TurnEnded) effect()     {}
func (Reworded) effect()      {}
func (Released) effect()      {}
func (GaveWay) effect()       {}
func (Moved) effect()         {}
func (Yield) effect()         {}
func (AskAside) effect()      {}
func (AnsweredAside) effect() {}
