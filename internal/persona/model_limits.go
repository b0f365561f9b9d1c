package persona

import (
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/warning"
)

// ModelLimit is a usage limit that a job's own model has met. A plan may limit one model alone, for days,
// so only the runs with that model wait. If the limit is for all models, the next message finds that out.
type ModelLimit struct {
	Model   string    `json:"model"`
	RetryAt time.Time `json:"retry_at"`
}

// noteModelLimit reports whether a turn has met a limit with a model that is not the persona's, and if so records it.
func (s *State) noteModelLimit(turn Turn) bool {
	if turn.Fault != agent.UsageLimit || turn.Message.Model == "" || !s.Mod.Launched {
		return false
	}
	retryAt := s.now.Add(maxRetry)
	if turn.ResetAt.After(s.now) {
		retryAt = turn.ResetAt.Add(afterReset)
	}
	s.ModelLimits = slices.DeleteFunc(s.ModelLimits, func(limit ModelLimit) bool { return !limit.RetryAt.After(s.now) })
	s.ModelLimits = append(s.ModelLimits, ModelLimit{Model: turn.Message.Model, RetryAt: retryAt.Round(0)})
	return true
}

// awaitsOwnModel reports whether a message waits for the end of its own model's limit.
func (s *State) awaitsOwnModel(msg QueuedMessage) bool {
	return slices.ContainsFunc(s.ModelLimits, func(limit ModelLimit) bool { return limit.Model == msg.Model && limit.RetryAt.After(s.now) })
}

// modelLimitWarning is absent unless a message waits for its own model.
func (s *State) modelLimitWarning(around Surroundings) warning.Warning {
	at := slices.IndexFunc(s.queue.messages, s.awaitsOwnModel)
	if at < 0 || around.Stopped {
		return warning.Absent(warning.Limited)
	}
	run := s.queue.messages[at]
	return warning.New(warning.Limited, fmt.Sprintf("%s's job %s waits, because its model %s is at a usage limit.", around.Name, run.Job, run.Model),
		fmt.Sprintf("It runs by itself after the reset, and `!cancel %s` ends its wait.", run.ID))
}
