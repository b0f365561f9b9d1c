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
	boardInterval = 100 * time.Millisecond
	// A request's id is short enough to type, and lives for minutes.
	idLength = 6
)

// judgeRequest allows what an owner has allowed for good. Otherwise the request gets its id.
func judgeRequest(traits agent.Traits, folder home.Folder, event *agent.Event) (allowed bool) {
	board, _ := folder.Approvals().Read() // without it, a person is asked
	request := event.Request
	allowed = traits.AllowsLate && event.Tool.Server != "" && judgeCall(folder, new(*event)).Allow
	if allowed = allowed || request.Rule != "" && slices.Contains(board.Always, request.Rule); allowed || board.Off {
		if event.Request = nil; allowed {
			event.Kind = agent.Granted
		}
		return allowed
	}
	spec, _ := folder.Spec().Read() // a launch has one
	if request.Input = spec.Redact(request.Input); spec.Redact(request.Rule) != request.Rule {
		request.Rule = ""
	}
	for q, question := range request.Questions {
		request.Questions[q].Text = spec.Redact(question.Text)
		for o, option := range question.Options {
			question.Options[o] = approval.Option{Label: spec.Redact(option.Label), Description: spec.Redact(option.Description)}
		}
	}
	request.ID, event.Hook = string(message.NewID())[:idLength], agent.Process(proc.Identify(os.Getpid()))
	return false
}

// AwaitDecision goes by a file, so that it does not matter which watchdog decides. It ends with the agent.
func AwaitDecision(ctx context.Context, folder home.Folder, id string) approval.Decision {
	for parent := os.Getppid(); os.Getppid() == parent && ctx.Err() == nil; time.Sleep(boardInterval) {
		if board, _ := folder.Approvals().Read(); board.Decisions[id].Verdict != approval.Open {
			return board.Decisions[id]
		}
	}
	return approval.Decision{Verdict: approval.Gone}
}

func relaysTooMuch(folder home.Folder) bool {
	board, _ := folder.Approvals().Read() // without it, nothing has been counted
	return board.NoKeys
}
