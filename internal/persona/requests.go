package persona

import (
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
)

const (
	// dialogGone is how long the screen must be without a dialog for a request to count as answered at the pane.
	dialogGone = time.Second
	// presenceWindow is how long after their last key a person counts as being at the pane.
	presenceWindow = 10 * time.Minute
)

// Request is the agent's request for approval. It is kept until its hook has ended, because the hook must first read the decision.
type Request struct {
	approval.Request
	Decision approval.Decision `json:"decision,omitzero"`
	Hook     agent.Process     `json:"hook"`
	Call     string            `json:"call,omitempty"`
	Subagent string            `json:"subagent,omitempty"`
	At       time.Time         `json:"at"`
	Seen     bool              `json:"seen,omitempty"` // its dialog has been on the screen
}

// OpenRequests returns the requests that wait for a person.
func (s *State) OpenRequests() []Request {
	return slices.DeleteFunc(slices.Clone(s.Requests), func(r Request) bool { return r.Decision.Verdict != approval.Open })
}

// ApprovalState returns the rules and the decisions that the hooks apply.
func (s *State) ApprovalState() approval.State {
	state := approval.State{
		Off:       s.settings.OwnApprovals,
		NoKeys:    s.Relays.Count >= message.MaxHops,
		Always:    slices.Clone(s.Always),
		Decisions: map[string]approval.Decision{},
	}
	for _, r := range s.Requests {
		state.Decisions[r.ID] = r.Decision
	}
	return state
}

// trackRequests opens and withdraws requests. A request's hook gives no call id, so its call is found by tool and input.
func (s *State) trackRequests(event agent.Event) {
	switch {
	case event.Request != nil:
		request := Request{Request: *event.Request, Hook: event.Hook, Subagent: event.Subagent, At: s.now}
		for _, call := range s.Calls {
			taken := slices.ContainsFunc(s.Requests, func(r Request) bool { return r.Call == call.ID })
			if call.Digest == event.Digest && call.Subagent == event.Subagent && !taken {
				request.Call = call.ID
			}
		}
		s.Requests = append(s.Requests, request)
		s.emit(Asked{request.Request, s.causeOf(event.Subagent).Serves, s.settings.Jobs.ReportTo})
	case event.Kind == agent.CallEnded:
		s.withdrawRequests("it was answered at the pane", func(r Request) bool { return r.Call == event.Call })
	case event.Kind == agent.SubagentEnded:
		s.withdrawRequests("its task has ended", func(r Request) bool { return r.Subagent == event.Subagent && r.Subagent != "" })
	}
}

func (s *State) withdrawRequests(why string, applies func(Request) bool) {
	for i, request := range s.Requests {
		if applies(request) {
			s.settle(i, approval.Decision{Verdict: approval.Gone, Reason: why})
		}
	}
}

// settle records a decision on the request at index i. Only the first verdict counts.
func (s *State) settle(i int, decision approval.Decision) {
	request := &s.Requests[i]
	if request.Decision.Verdict != approval.Open {
		return
	}
	if decision.Sources == nil {
		decision.Sources = request.Decision.Sources // a message stays an answer, however the request ends
	}
	request.Decision = decision
	if decision.Verdict == approval.Open {
		return
	}
	if rule := request.RuleSavedBy(decision); rule != "" && !slices.Contains(s.Always, rule) {
		s.Always = append(s.Always, rule)
	}
	if decision.Verdict == approval.Deny || decision.Verdict == approval.TimedOut {
		s.Calls = slices.DeleteFunc(s.Calls, func(call Call) bool { return call.ID == request.Call }) // no hook will end it
	}
	s.emit(Settled{request.Request, decision})
}

func (s *State) decide(decided Decided) {
	if i := slices.IndexFunc(s.Requests, func(r Request) bool { return r.ID == decided.Request }); i >= 0 {
		s.settle(i, decided.Decision)
	}
}

// watchRequests settles the requests that were answered at the pane or have timed out, and forgets those whose hook has ended.
func (s *State) watchRequests() {
	shown := s.screen.View.Screen == agent.Dialog
	for i, request := range s.Requests {
		// A subagent's dialog opens only once its hook has ended.
		if shown && request.Subagent == "" {
			s.Requests[i].Seen = true
		}
		switch limit := s.settings.ApprovalLimit; {
		case slices.Contains(s.screen.EndedHooks, request.Hook) && request.Decision.Verdict != approval.Open:
			s.screen.dialogAnsweredAt = s.now
		case slices.Contains(s.screen.EndedHooks, request.Hook):
			s.settle(i, approval.Decision{Verdict: approval.Gone, Reason: "it was answered at the pane"})
		case request.Seen && s.screen.View.Screen == agent.Prompt && s.since(s.screen.screenAt) >= dialogGone:
			s.settle(i, approval.Decision{Verdict: approval.Gone, Reason: "it was answered at the pane"})
		case limit > 0 && s.since(request.At) >= limit && s.since(s.screen.KeyAt) >= presenceWindow:
			s.settle(i, approval.Decision{Verdict: approval.TimedOut, Reason: fmt.Sprintf("nobody answered within %s", limit)})
		}
	}
	s.Requests = slices.DeleteFunc(s.Requests, func(r Request) bool { return slices.Contains(s.screen.EndedHooks, r.Hook) })
}
