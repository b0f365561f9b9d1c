package main

import (
	"fmt"
	"strings"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// cause is something that the soak does, and that Pantheon may give as the reason why a message has no answer.
type cause string

const (
	agentCutOff      cause = "the agent ended or hung"
	stoppedByEscape  cause = "Esc"
	stoppedByDown    cause = "down"
	stoppedByRestart cause = "restart"
)

func cancelCommandOf(s speaker) cause {
	return cause(fmt.Sprintf("!cancel of the %s on %s", s.from, s.via))
}

// incident records when a cause happened, and to which persona. An empty persona means all of them.
type incident struct {
	cause   cause
	persona string
	at      time.Time
}

func (f fault) incident() incident {
	i := incident{persona: f.persona, at: time.Now()}
	switch f.kind {
	case killAgent, killRunner, freezeAgent, freezeRunner, breakMod:
		i.cause = agentCutOff
	case killTmux:
		i.cause = agentCutOff
		i.persona = ""
	case pressEscape:
		i.cause = stoppedByEscape
	case resumeOld:
		i.cause = stoppedByDown
	default:
	}
	return i
}

func (s *soak) record(i incident) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.incidents = append(s.incidents, i)
}

// countIncidents returns how often a cause has hit a persona in a period.
func (s *soak) countIncidents(c cause, name string, from, to time.Time) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.incidents {
		if i.cause == c && (i.persona == name || i.persona == "") && i.at.After(from) && i.at.Before(to) {
			count++
		}
	}
	return count
}

// checkReason fails unless the soak has really done what a message's reason says. It returns a short name for the reason.
func (s *soak) checkReason(sent *testMessage, m message.Message, steps []store.Step) (string, error) {
	const (
		// keyLag is how long before a hand-over a key may have been pressed that the agent reads after it.
		keyLag = 5 * time.Second
		// freezeLag is how long before a message an agent may have been frozen that is replaced after it.
		freezeLag = time.Minute
	)
	endedAt := steps[len(steps)-1].At.Add(time.Second)
	hitLastTry := func(c cause) bool { return s.countIncidents(c, sent.to, lastHandOver(steps).Add(-keyLag), endedAt) > 0 }
	says := func(state message.State, words string) bool {
		return m.State == state && strings.Contains(m.Reason, words)
	}
	var name string
	var isTrue bool
	switch {
	case says(message.Interrupted, "stopped at the pane"):
		name = "stopped by Esc"
		isTrue = hitLastTry(stoppedByEscape)
	case says(message.Interrupted, persona.ReasonDown):
		name = "stopped by down"
		isTrue = hitLastTry(stoppedByDown)
	case says(message.Interrupted, "was restarted"):
		name = "stopped by restart"
		isTrue = hitLastTry(stoppedByRestart)
	case says(message.Failed, "3 times while it had this message"):
		name = "set aside after three crashes"
		isTrue = s.countIncidents(agentCutOff, sent.to, sent.sentAt.Add(-freezeLag), endedAt) >= 3
	case says(message.Cancelled, "its sender deleted it"):
		name = "deleted"
		isTrue = sent.afterthought == deletes
	case says(message.Cancelled, "cancelled it while it waited"):
		name = "cancelled"
		isTrue = sent.afterthought == cancels || s.countIncidents(cancelCommandOf(sent.speaker), sent.to, sent.sentAt, endedAt) > 0
	}
	if !isTrue {
		return "for no true reason", fmt.Errorf("it is %s, and nothing that the soak did explains its reason: %q", m.State, m.Reason)
	}
	return name, nil
}

// lastHandOver returns when a message was last given to its agent.
func lastHandOver(steps []store.Step) (at time.Time) {
	for _, step := range steps {
		if strings.HasPrefix(step.Text, "submitted") || strings.HasPrefix(step.Text, "pasted") {
			at = step.At
		}
	}
	return at
}
