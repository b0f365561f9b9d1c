package persona

import (
	"fmt"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona/heartbeat"
)

// Jobs is the session's own jobs, which outlive the process.
type Jobs struct {
	heartbeat.Ledger
	// Handed is a digest of the jobs that the watchdog was last told to run.
	Handed string `json:"handed,omitempty"`
	// Resetting is true while a reset deletes the old jobs. Only then is the harness applied again,
	// or the model would find those jobs and register nothing.
	Resetting bool `json:"resetting,omitempty"`
}

// Checking reports whether a check, or a reset, is still under way.
func (s *State) Checking() bool {
	return s.Jobs.Due || s.Jobs.Resetting || s.initDue() || s.Turn.Message.IsInit()
}

// IsConfigured reports whether the state has been given the persona's settings since it was loaded.
func (s *State) IsConfigured() bool { return s.settings.Day != "" }

// HarnessTurn returns the id of the open turn if that is the init prompt's, and "" otherwise.
func (s *State) HarnessTurn() string {
	if !s.Turn.Message.IsInit() {
		return ""
	}
	return s.Turn.ID
}

// HasReadHarness reports whether the present harness has been read to its end.
func (s *State) HasReadHarness() bool {
	return s.Process == Running && !s.initDue() && !s.Turn.Message.IsInit()
}

// syncJobs applies the settings to the ledger, and tells the watchdog if the jobs that it must run have changed.
func (s *State) syncJobs() {
	s.Jobs.Configure(s.settings.Jobs, s.now)
	jobs := s.Jobs.Delegated(s.settings.Jobs, s.now)
	handed := ""
	if len(jobs) > 0 {
		handed = agent.Digest(fmt.Sprint(jobs))
	}
	if handed != s.Jobs.Handed {
		s.Jobs.Handed = handed
		s.emit(ScheduleJobs{jobs})
	}
}

// checkJobs works out whether the heartbeat's prompt is due. It waits for the init prompt, since a harness may register the jobs itself.
func (s *State) checkJobs() {
	between := s.Turn.Phase == NoTurn && len(s.MergedPrompts) == 0 && s.Delivery.Phase == NoDelivery && !s.initDue()
	// A model that cannot answer would use up the heartbeat's tries.
	s.repairDue = between && s.Limit.Fault == "" && !s.suspected(s.Thread) && s.Jobs.Check(s.now)
	if between && s.Jobs.Resetting && !s.Jobs.Due {
		s.Jobs.Resetting = false
		s.forgetHarness()
	}
}

// fired recognises a prompt that one of the session's jobs has submitted, and records it as a message so that its answer
// has somewhere to go. It returns zero values for any other prompt.
func (s *State) fired(event agent.Event) (QueuedMessage, Batch) {
	job, ok := s.Jobs.Fired(event.Digest, event.At, s.settings.Jobs)
	if !ok {
		return QueuedMessage{}, Batch{}
	}
	id := message.ID(agent.Digest(fmt.Sprint(s.Launch, event.Turn, event.At))[:12])
	s.emit(Fired{id, job})
	s.emit(Started{ID: id})
	msg := QueuedMessage{ID: id, Role: message.Job, Cause: message.Cause{Serves: id, Chain: id}, Unprompted: true}
	s.countTurn(msg)
	return msg, Batch{FiredAt: event.At, ReportTo: job.ReportTo}
}
