package supervisor

import (
	"context"
	"fmt"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// act carries out an effect that has been committed. The switch must list every effect, which a test checks.
func (l *loop) act(ctx context.Context, effect persona.Effect) error {
	switch effect := effect.(type) {
	case persona.Paste:
		return l.paste(ctx, effect.Message)
	case persona.Submit:
		return l.submit(ctx, effect)
	case persona.Abort:
		l.mod.offer(l.State.Launch, agent.ModRequest{ID: effect.Request, Kind: agent.AbortTurn})
	case persona.Yield:
		l.mod.offer(l.State.Launch, agent.ModRequest{ID: effect.Request, Kind: agent.YieldTurn, Turn: effect.Turn})
	case persona.AskAside:
		l.askAside(effect)
	case persona.AnsweredAside:
		l.passOnSideAnswer(effect)
	case persona.Press:
		l.press(ctx, effect.Action)
	case persona.LeaveCopyMode:
		l.typeIn(ctx, "leave copy mode", l.terminal().LeaveCopyMode)
	case persona.Replace:
		return l.halt(ctx, effect.Why)
	case persona.Kill:
		l.log.Warn("ending the agent", "why", effect.Why)
		return l.kill(ctx)
	case persona.Recovered:
		l.supervisor.retryOthers(effect.Fault)
	case persona.Asked:
		l.log.Info("a request waits for an owner", "request", effect.Request.ID, "tool", effect.Request.Tool)
	case persona.Settled:
		l.log.Info("a request has ended", "request", effect.Request.ID, "verdict", effect.Decision.Verdict, "by", effect.Decision.By)
	case persona.Started:
		l.log.Info("message started", "message", effect.ID)
		l.markRecalled(ctx, effect.ID)
	case persona.Requeued:
		l.log.Info("message queued again", "message", effect.Message.ID, "why", effect.Why)
	case persona.Finished:
		l.log.Info("message "+string(effect.Outcome.State), "message", effect.ID, "reason", effect.Outcome.Reason)
		l.jobsChanged.Store(true) // the message may have been a job's run
	case persona.GaveWay:
		l.log.Info("message waits for room in the subscription", "message", effect.Message.ID, "window", effect.Window.Kind)
		return l.tellOfReserve(ctx, effect)
	case persona.Called:
		l.logCall(effect)
	case persona.Bound, persona.ScheduleJobs, persona.Fired, persona.FollowedUp, persona.Forgot,
		persona.Moved, persona.Notice, persona.Noted, persona.Remembered, persona.Released, persona.Remind, persona.Reworded, persona.TurnEnded:
		// The store has recorded these, and there is nothing more to do.
	default:
		return fmt.Errorf("nothing handles the effect %T", effect)
	}
	return nil
}

func (l *loop) logCall(call persona.Called) {
	if call.Denial != "" {
		l.log.Warn("an MCP call was denied", "tool", call.Tool, "message", call.Message, "why", call.Denial)
		return
	}
	l.log.Info("an MCP call", "tool", call.Tool, "message", call.Message)
}

// markRecalled records that the conversation now has what memory added to a message.
// It does not wait for the store, because the agent's hook is waiting.
func (l *loop) markRecalled(ctx context.Context, started message.ID) {
	recalled := l.recalled
	if recalled.IsEmpty() || started != l.pendingPaste.ID {
		return
	}
	l.supervisor.running.Go(func() {
		_ = l.db.MarkRecalled(ctx, l.now(), recalled) // at worst, something is recalled twice
	})
}

// isSeenAtOnce reports whether somebody may react to an effect's record at once, and then read the published report.
func isSeenAtOnce(effect persona.Effect) bool {
	switch effect.(type) {
	case persona.Finished, persona.Requeued, persona.Asked:
		return true
	}
	return false
}
