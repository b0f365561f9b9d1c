package watchdog

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pantheon/harness"
	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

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
	case ticket.IsTest:
		l.log.Info("testing whether the session works")
		text = harness.TestPrompt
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
