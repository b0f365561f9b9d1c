package runner

import (
	"time"

	"pantheon/internal/home"
)

const (
	firstDelay = time.Second
	maxDelay   = 5 * time.Minute
	// A launch that lasts this long resets the delay, and does not count as a failed resume.
	stableAfter = time.Minute
	resumeTries = 2
)

// ending is how a launch ended.
type ending struct {
	how      string
	output   string
	lifetime time.Duration
	killed   bool // from outside
	quit     bool // by a person at the pane
	touched  bool // someone confirmed or cancelled something in it
}

// history decides from the recent launches when and how to start the next.
type history struct {
	fingerprint   string
	nextDelay     time.Duration
	failedResumes int
}

// resumes reports whether the next launch resumes the conversation.
// It is false when there is nothing to resume, and for one launch after
// two failed resumes. The old conversation stays on record unless that launch
// really starts, so a mistyped flag does not cost it.
func (h *history) resumes(fingerprint string, conversation home.Conversation) bool {
	// Failures under other settings, or with another program, say nothing about this launch.
	if fingerprint != h.fingerprint {
		*h = history{fingerprint: fingerprint}
	}
	return conversation.Resumable && h.failedResumes < resumeTries
}

// delay records how a launch ended, and returns the wait before the next launch.
func (h *history) delay(end ending, resumed bool) time.Duration {
	stable := end.lifetime >= stableAfter
	if resumed && !stable && !end.killed && !end.touched {
		h.failedResumes++
	} else {
		h.failedResumes = 0
	}
	if h.failedResumes == resumeTries {
		return 0 // try a new conversation at once, before a passing fault can clear and be blamed on the old one
	}
	isFirstKill := end.killed && h.nextDelay == 0
	if stable || isFirstKill {
		h.nextDelay = firstDelay
		return 0
	}
	delay := max(h.nextDelay, firstDelay)
	h.nextDelay = min(2*delay, maxDelay)
	return delay
}
