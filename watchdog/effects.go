package watchdog

import (
	"context"
	"time"

	"pantheon/internal/persona"
)

func (l *loop) act(ctx context.Context, effect persona.Effect) error {
	switch effect := effect.(type) {
	case persona.Paste:
		return l.paste(ctx, effect.Ticket)
	case persona.Press:
		l.press(ctx, effect.Action)
	case persona.LeaveCopyMode:
		l.typeIn(ctx, "leave copy mode", l.pane().LeaveCopyMode)
	case persona.Replace:
		return l.halt(ctx, effect.Why)
	case persona.Kill:
		l.log.Warn("ending the agent", "why", effect.Why)
		return l.kill(ctx)
	case persona.Recovered:
		l.daemon.othersRetry(effect.Fault)
	case persona.Asked:
		l.log.Info("a request waits for an owner", "request", effect.Request.ID, "tool", effect.Request.Tool)
		l.daemon.switchboard.Changed(l.name)
	case persona.Settled:
		l.log.Info("a request has ended", "request", effect.Request.ID, "verdict", effect.Decision.Verdict, "by", effect.Decision.By)
		l.daemon.switchboard.Changed(l.name)
	case persona.Started:
		l.log.Info("message started", "message", effect.ID)
		l.daemon.switchboard.Changed(l.name)
		if given := l.given; given.Persona != "" && effect.ID == l.prepared.ID {
			// The hook is waiting, and at worst something is recalled twice.
			l.daemon.running.Go(func() { _ = l.daemon.store.MarkGiven(ctx, time.Now(), given) })
		}
	case persona.Requeued:
		l.log.Info("message queued again", "message", effect.Ticket.ID, "why", effect.Why)
		l.publish()
		l.daemon.switchboard.Changed(l.name)
	case persona.Finished:
		l.log.Info("message "+string(effect.Outcome.State), "message", effect.ID, "reason", effect.Outcome.Reason)
		l.jobsRan.Store(true)
		l.publish()
		l.daemon.exchange.Changed()
		l.daemon.switchboard.Changed(l.name)
	case persona.FollowedUp:
		l.daemon.exchange.Changed()
		l.daemon.switchboard.Changed(l.name)
	case persona.Called:
		if effect.Denial != "" {
			l.log.Warn("an MCP call was denied", "tool", effect.Tool, "message", effect.Message, "why", effect.Denial)
		} else {
			l.log.Info("an MCP call", "tool", effect.Tool, "message", effect.Message)
		}
	case persona.Remind:
		l.messageArrived()
	}
	return nil
}
