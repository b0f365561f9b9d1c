package supervisor

import (
	"cmp"
	"context"
	"syscall"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

func (l *loop) terminal() Terminal { return l.pane.Terminal(l.runner) }

// captureSoon has the next round capture the pane, whenever it last did.
func (l *loop) captureSoon() { l.capturedAt = time.Time{} }

// postponeCapture gives the agent a moment to take in what it has just been given.
func (l *loop) postponeCapture() {
	l.typedAt = l.now()
	l.capturedAt = l.typedAt
}

// capture reads the pane. It applies the hooks that have fired meanwhile first, so that the screen is never judged by an older state.
func (l *loop) capture(ctx context.Context) error {
	launch := l.State.Launch
	captured := l.readPane(ctx)
	if err := l.drainSpool(ctx); err != nil {
		return err
	}
	if l.State.Launch != launch || !l.runner.EndingAt.IsZero() {
		return nil // the screen was that of a process that has ended, or is being ended
	}
	if captured.View.Activity == agent.Idle {
		if err := l.readTurn(ctx); err != nil {
			return err
		}
	}
	if captured.View.ScreenHash != l.view.ScreenHash {
		l.markActive()
	}
	l.view = captured.View
	l.attached = !captured.KeyAt.IsZero()
	return l.apply(ctx, captured)
}

func (l *loop) readPane(ctx context.Context) persona.Captured {
	captured := persona.Captured{At: l.now()}
	// This comes before the screen, so that the screen is as new as the keys that the agent has read.
	captured.Unread = proc.Unread(l.runner.Terminal) || l.runner.Agent.Stopped()
	captured.EndedHooks = l.endedHooks()
	snapshot, err := l.terminal().Capture(ctx)
	l.capturedAt = l.now()
	session := l.session()
	captured.Servers, captured.MoreServers = l.readServers(session, captured.At)
	if err != nil {
		captured.View.Title = err.Error()
		l.runner.Server.Signal(syscall.SIGUSR1) // tmux then makes its socket again, if that was deleted
		return captured
	}
	captured.View = l.runningAgent().ReadScreen(session, agent.Capture{
		Text:         snapshot.Text,
		Title:        snapshot.Title,
		Cursor:       agent.Cursor{X: snapshot.CursorX, Y: snapshot.CursorY},
		CursorHidden: snapshot.CursorHidden,
	})
	captured.CopyMode = snapshot.CopyMode
	captured.KeyAt = snapshot.KeyAt
	captured.Cramped = snapshot.Cramped
	captured.InputOff = snapshot.InputOff
	return captured
}

func (l *loop) session() agent.Session {
	return agent.Session{
		PID:               cmp.Or(l.State.PID, l.runner.Agent.PID),
		Conversation:      l.State.Conversation,
		FirstConversation: l.State.FirstConversation,
		Transcript:        l.State.Transcript,
		LaunchedAt:        l.runner.LaunchedAt,
		StartedAt:         l.State.OpenedAt,
		Dir:               l.desired.spec.Dir,
		Env:               l.desired.env,
		Background:        l.State.Background(),
		Pasted:            l.pendingPaste.Pasted,
		Keymaps:           l.State.Keymaps,
		Overflowed:        l.State.Overflowed(),
	}
}
