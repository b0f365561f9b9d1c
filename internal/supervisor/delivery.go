package supervisor

import (
	"cmp"
	"context"
	"fmt"

	"pantheon/harness"
	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// paste puts a message, a prompt of Pantheon's own or a slash command into the agent's input box.
func (l *loop) paste(ctx context.Context, queued persona.QueuedMessage) error {
	text, err := l.prepare(ctx, queued, agent.ByKeys)
	if err == nil {
		l.typeIn(ctx, "paste", func(ctx context.Context) error { return l.terminal().Paste(ctx, text) })
	}
	return err
}

// prepare returns the text to deliver. It first records that for the hook, which lets no other prompt pass as a message.
// The record need not outlast a power cut, because the agent does not either.
func (l *loop) prepare(ctx context.Context, queued persona.QueuedMessage, way agent.Way) (string, error) {
	prepared := home.PendingPaste{ID: queued.ID}
	var err error
	if queued.Command != "" {
		prepared.Pasted, err = l.slashCommand(ctx, queued)
	} else {
		prepared, err = l.preparePrompt(ctx, queued, way)
	}
	if err != nil {
		return "", err
	}
	if err := l.folder.PendingPaste().WriteUnsynced(prepared); err != nil {
		return "", err
	}
	l.pendingPaste = prepared
	return prepared.Pasted, nil
}

func (l *loop) preparePrompt(ctx context.Context, queued persona.QueuedMessage, way agent.Way) (home.PendingPaste, error) {
	m, err := l.messageOf(ctx, queued)
	if err != nil {
		return home.PendingPaste{}, err
	}
	file := l.folder.InboxFile(m.ID)
	if l.desired.persona.Tools.NoBuiltIns {
		file = "" // the persona has no tool to read a file with
	}
	prepared := home.PendingPaste{ID: m.ID, Open: true, Original: m.Text, Trusted: m.From.Role == message.Owner || !queued.Stored()}
	prepared.Model = queued.Model
	if now := l.now().In(l.zone()); way == agent.ByMod {
		prepared.Pasted = message.ExactEnvelope(m, now, file)
	} else {
		prepared.Pasted = l.runningAgent().Escape(message.Envelope(m, now, file))
	}
	if len(m.Text) > message.MaxPasted && file != "" {
		prepared.Original = "" // the envelope names the file
		if err := home.WriteFile(file, []byte(m.Text)); err != nil {
			return prepared, fmt.Errorf("write the inbox: %w", err)
		}
	}
	return prepared, nil
}

// slashCommand returns a command's text. For a thread that has no conversation to resume, it starts a new one.
func (l *loop) slashCommand(ctx context.Context, queued persona.QueuedMessage) (string, error) {
	command := queued.Command
	kind := l.runningAgent()
	var argument string
	if command == agent.Resume {
		var err error
		if argument, err = l.db.ConversationOf(ctx, l.name, queued.Thread); err != nil {
			return "", err
		}
		if argument == "" {
			command = agent.Clear
		}
	}
	if command == agent.Reconnect && kind.Traits().ReconnectsByName(l.agentVersion()) {
		argument = l.State.ServerToReconnect()
	}
	l.log.Info("giving the agent a command", "command", command)
	return kind.Type(command, argument), nil
}

// closePendingPaste has the hook refuse the latest paste once its delivery is over.
func (l *loop) closePendingPaste() error {
	if !l.pendingPaste.Open || l.pendingPaste.ID == l.State.Delivery.Message.ID {
		return nil
	}
	l.pendingPaste.Open = false
	l.pendingPaste.Original = ""
	return l.folder.PendingPaste().WriteUnsynced(l.pendingPaste)
}

func (l *loop) messageOf(ctx context.Context, queued persona.QueuedMessage) (message.Message, error) {
	if !queued.Stored() {
		return message.Message{ID: queued.ID, From: message.Pantheon, Text: l.ownPrompt(queued), SentAt: l.now()}, nil
	}
	m, err := l.loadJoined(ctx, queued)
	if err != nil {
		return m, err
	}
	if queued.WithHarness != "" {
		l.log.Info("applying the harness", "with", m.ID)
		m.Instructions = l.initPrompt()
	}
	m.Recalled, err = l.recall(ctx, m)
	return m, err
}

// loadJoined returns one message with the words of all that share the delivery, without those that the model has seen.
func (l *loop) loadJoined(ctx context.Context, queued persona.QueuedMessage) (message.Message, error) {
	first, err := l.db.Message(ctx, queued.ID)
	if err != nil {
		return first, err
	}
	first.Retry = first.Retry || queued.Retry
	var later []message.Message
	for _, joined := range queued.Joined {
		m, err := l.db.Message(ctx, joined.ID)
		if err != nil {
			return first, err
		}
		if !joined.Seen || !queued.Seen {
			later = append(later, m)
			first.Retry = first.Retry || m.Retry
		}
	}
	if queued.Seen {
		return message.Addition(first, later), nil
	}
	return message.InARow(append([]message.Message{first}, later...)), nil
}

// ownPrompt returns the text of a prompt that Pantheon itself sends.
func (l *loop) ownPrompt(queued persona.QueuedMessage) string {
	switch {
	case queued.IsInit():
		l.log.Info("applying the harness")
		return harness.WithNote(l.initPrompt(), l.State.NoteToPass())
	case queued.IsTest:
		l.log.Info("testing whether the session works")
		return harness.TestPrompt
	case queued.HandOver:
		return harness.NotePrompt
	}
	repair := queued.Repair
	l.log.Info("mending the session's jobs", "create", len(repair.Create), "delete", len(repair.Delete))
	return l.runningAgent().RepairPrompt(repair.Create, repair.Delete)
}

func (l *loop) initPrompt() string {
	p := l.desired.persona
	canReadFiles := !p.Tools.NoBuiltIns && !l.runningAgent().Traits().InlinesHarness
	if canReadFiles {
		return cmp.Or(p.InitPrompt, harness.InitPromptWith(harness.Persona{Harness: p.Harness, Definition: p.Definition}, p.MoreHarness))
	}
	var texts []string
	for _, path := range p.Markdown() {
		// If a file has just gone missing, messages are held, and this prompt is sent again when the file is back.
		if text, err := config.ReadText(path); err == nil {
			texts = append(texts, text)
		}
	}
	return harness.InlinePrompt(texts, p.InitPrompt)
}
