package hook

import (
	"context"
	"os"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/home"
	"pantheon/internal/message"
	"pantheon/internal/proc"
)

const (
	decisionPollInterval = 100 * time.Millisecond
	// idLength keeps a request's id short enough to type. An id is in use only for minutes.
	idLength = 6
)

// judgeRequest reports whether the tool policy or a standing rule allows a request. If not, and approvals are on, it redacts
// the request and gives it an id.
func judgeRequest(traits agent.Traits, folder home.Folder, event *agent.Event) bool {
	state, _ := folder.Approvals().Read() // if this fails, a person is asked
	request := event.Request
	allowedByPolicy := traits.AllowsLate && event.Tool.Server != "" && judgeCall(folder, new(*event)).Allow
	allowedByRule := slices.ContainsFunc(state.Always, request.IsAllowedBy)
	if allowedByPolicy || allowedByRule {
		event.Request = nil
		event.Kind = agent.Granted
		return true
	}
	if state.Off {
		event.Request = nil
		return false
	}
	spec, _ := folder.Spec().Read() // every launch has a spec
	request.Redact(spec.Redact)
	request.ID = string(message.NewID())[:idLength]
	event.Hook = agent.Process(proc.Identify(os.Getpid()))
	return false
}

// AwaitDecision polls a file for the decision, so it does not matter which watchdog makes it. It gives up when the agent, which
// is this process's parent, exits.
func AwaitDecision(ctx context.Context, folder home.Folder, id string) approval.Decision {
	for parent := os.Getppid(); os.Getppid() == parent && ctx.Err() == nil; time.Sleep(decisionPollInterval) {
		if state, _ := folder.Approvals().Read(); state.Decisions[id].Verdict != approval.Open {
			return state.Decisions[id]
		}
	}
	return approval.Decision{Verdict: approval.Gone}
}

// hopLimitReached reports whether the persona may no longer type into other panes with tmux keys.
func hopLimitReached(folder home.Folder) bool {
	state, _ := folder.Approvals().Read() // if this fails, no hops have been counted
	return state.NoKeys
}
