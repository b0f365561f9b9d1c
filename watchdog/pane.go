package watchdog

import (
	"cmp"
	"context"
	"syscall"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
	"pantheon/internal/tmux"
)

func (l *loop) pane() tmux.Pane {
	return tmux.Pane{Server: l.daemon.tmux, ID: l.runner.Pane, PID: l.runner.Runner.PID}
}

// look reads the pane, and applies the hooks that fired meanwhile before it judges what it saw.
func (l *loop) look(ctx context.Context) error {
	looked, launch := persona.Looked{At: time.Now()}, l.State.Launch
	// This comes first, so that the screen is as new as the keys that were read.
	looked.Unread = proc.Unread(l.runner.Terminal) || l.runner.Agent.Stopped()
	l.lookAtHooks(&looked)
	snapshot, err := l.pane().Capture(ctx)
	l.lookedAt = time.Now()
	session := agent.Session{
		PID: cmp.Or(l.State.PID, l.runner.Agent.PID), Conversation: l.State.Conversation, FirstConversation: l.State.FirstConversation,
		Transcript: l.State.Transcript, LaunchedAt: l.runner.LaunchedAt, StartedAt: l.State.OpenedAt,
		Dir: l.plan.spec.Dir, Env: l.plan.env, Background: l.State.Background(), Pasted: l.prepared.Pasted,
		Keymaps: l.State.Keymaps, Overflowed: l.State.Overflowed(),
	}
	if l.lookAtServers(session, &looked); err != nil {
		looked.View.Title = err.Error()
		l.runner.Server.Signal(syscall.SIGUSR1) // has tmux make its socket again, if that was deleted
	} else {
		capture := agent.Capture{
			Text: snapshot.Text, Title: snapshot.Title, Cursor: agent.Cursor{X: snapshot.CursorX, Y: snapshot.CursorY}, CursorHidden: snapshot.CursorHidden,
		}
		looked.View, looked.CopyMode, looked.KeyAt = l.running().Look(session, capture), snapshot.CopyMode, snapshot.KeyAt
		looked.Cramped = snapshot.Cramped
		looked.InputOff = snapshot.InputOff
	}
	if err := l.drain(ctx); err != nil || l.State.Launch != launch {
		return err
	}
	if looked.View.Activity == agent.Idle {
		if err := l.readTurn(ctx); err != nil {
			return err
		}
	}
	if err := l.tellOfLoginExpiry(ctx, looked.View.LoginExpiry); err != nil {
		return err
	}
	if looked.View.Pulse != l.view.Pulse {
		l.stir()
	}
	l.view, l.attended = looked.View, !looked.KeyAt.IsZero()
	return l.apply(ctx, looked)
}

// typeIn gives up once a hook that came after the last drain may have stopped
// waiting. A failure needs no handling: the next look shows what has happened.
func (l *loop) typeIn(ctx context.Context, what string, send func(context.Context) error) {
	ctx, cancel := context.WithDeadline(ctx, l.syncedAt.Add(persona.InterlockLimit))
	defer cancel()
	if err := send(ctx); err != nil {
		l.log.Warn("could not "+what, "error", err)
	}
	l.typedAt = time.Now()
	l.lookedAt = l.typedAt // the agent needs a moment to draw it
}

func (l *loop) press(ctx context.Context, action agent.Action) {
	if action != agent.Submit && action != agent.SubmitSafely {
		l.log.Info("pressing keys", "to", action, "screen", l.view.Title)
	}
	l.typeIn(ctx, string(action), func(ctx context.Context) error { return l.pane().Press(ctx, l.running().Keys(action, l.view)) })
}
