package watchdog

import (
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"

	"pantheon/harness"
	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/message"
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
	}
	if l.lookAtServers(session, &looked); err != nil {
		looked.View.Title = err.Error()
		l.runner.Server.Signal(syscall.SIGUSR1) // has tmux make its socket again, if that was deleted
	} else {
		capture := agent.Capture{
			Text: snapshot.Text, Title: snapshot.Title, Cursor: agent.Cursor{X: snapshot.CursorX, Y: snapshot.CursorY}, CursorHidden: snapshot.CursorHidden,
		}
		looked.View, looked.CopyMode, looked.KeyAt = l.running().Look(session, capture), snapshot.CopyMode, snapshot.KeyAt
	}
	if err := l.drain(ctx); err != nil || l.State.Launch != launch {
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

func (l *loop) paste(ctx context.Context, ticket persona.Ticket) error {
	if ticket.Command != "" {
		return l.order(ctx, ticket)
	}
	m, err := l.messageOf(ctx, ticket)
	if err != nil {
		return err
	}
	file := l.folder.InboxFile(m.ID)
	if l.plan.persona.Tools.NoBuiltIns {
		file = "" // it could not read one
	}
	envelope := message.Envelope(m, time.Now().In(l.plan.config.Location), file)
	prepared := home.Prepared{
		ID: m.ID, Open: true, Pasted: l.running().Defuse(envelope), Original: m.Text,
		Trusted: m.From.Role == message.Owner || !ticket.Stored(),
	}
	if len(m.Text) > message.MaxPasted && file != "" {
		prepared.Original = "" // the envelope names the file
		if err := home.WriteFile(file, []byte(m.Text)); err != nil {
			return fmt.Errorf("write the inbox: %w", err)
		}
	}
	return l.pastePrepared(ctx, prepared)
}

// order starts a new conversation for a thread that has none to resume.
func (l *loop) order(ctx context.Context, ticket persona.Ticket) (err error) {
	order, conversation := ticket.Command, ""
	if order == agent.Resume {
		if conversation, err = l.daemon.store.ConversationOf(ctx, l.name, ticket.Thread); err != nil {
			return err
		}
		if conversation == "" {
			order = agent.Clear
		}
	}
	l.log.Info("giving the agent an order", "order", order)
	return l.pastePrepared(ctx, home.Prepared{ID: ticket.ID, Pasted: l.running().Type(order, conversation)})
}

func (l *loop) pastePrepared(ctx context.Context, prepared home.Prepared) error {
	if err := l.folder.Prepared().Write(prepared); err != nil {
		return err
	}
	l.prepared = prepared
	l.typeIn(ctx, "paste", func(ctx context.Context) error { return l.pane().Paste(ctx, prepared.Pasted) })
	return nil
}

func (l *loop) messageOf(ctx context.Context, ticket persona.Ticket) (message.Message, error) {
	var text string
	switch p, repair := l.plan.persona, ticket.Repair; {
	case ticket.Stored():
		m, err := l.daemon.store.Message(ctx, ticket.ID)
		if err == nil {
			m.Recalled, err = l.recall(ctx, m)
		}
		return m, err
	case ticket.IsInit():
		l.log.Info("applying the harness")
		text = cmp.Or(p.InitPrompt, harness.InitPrompt(harness.Persona{Harness: p.Harness, Definition: p.Definition}))
		if p.Tools.NoBuiltIns || l.running().Traits().InlinesHarness {
			text = inlinePrompt(p)
		}
		text = harness.WithNote(text, l.State.NoteToPass())
	case ticket.HandOver:
		text = harness.NotePrompt
	default:
		l.log.Info("mending the session's jobs", "create", len(repair.Create), "delete", len(repair.Delete))
		text = l.running().RepairPrompt(repair.Create, repair.Delete)
	}
	return message.Message{ID: ticket.ID, From: message.Pantheon, Text: text, SentAt: time.Now()}, nil
}

// inlinePrompt is the init prompt of a persona that may not be able to read its Markdown.
func inlinePrompt(p config.Persona) string {
	var texts []string
	for _, path := range []string{p.Definition, p.Harness} {
		// A file that has just gone missing holds the next prompt, and brings this one again.
		if text, err := config.ReadText(path); err == nil {
			texts = append(texts, text)
		}
	}
	return harness.InlinePrompt(texts, p.InitPrompt)
}

// closePrepared has the hook refuse the latest paste once its delivery is over.
func (l *loop) closePrepared() error {
	if !l.prepared.Open || l.prepared.ID == l.State.Delivery.Ticket.ID {
		return nil
	}
	l.prepared.Open, l.prepared.Original = false, ""
	return l.folder.Prepared().Write(l.prepared)
}
