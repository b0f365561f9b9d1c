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
	if queued.Command != "" {
		return l.pasteSlashCommand(ctx, queued)
	}
	m, err := l.messageOf(ctx, queued)
	if err != nil {
		return err
	}
	file := l.folder.InboxFile(m.ID)
	if l.desired.persona.Tools.NoBuiltIns {
		file = "" // the persona has no tool to read a file with
	}
	envelope := message.Envelope(m, l.now().In(l.zone()), file)
	prepared := home.PendingPaste{
		ID:       m.ID,
		Open:     true,
		Pasted:   l.runningAgent().Escape(envelope),
		Original: m.Text,
		Trusted:  m.From.Role == message.Owner || !queued.Stored(),
	}
	if len(m.Text) > message.MaxPasted && file != "" {
		prepared.Original = "" // the envelope names the file
		if err := home.WriteFile(file, []byte(m.Text)); err != nil {
			return fmt.Errorf("write the inbox: %w", err)
		}
	}
	return l.pastePending(ctx, prepared)
}

// pasteSlashCommand starts a new conversation for a thread that has none to resume.
func (l *loop) pasteSlashCommand(ctx context.Context, queued persona.QueuedMessage) error {
	command := queued.Command
	kind := l.runningAgent()
	var argument string
	if command == agent.Resume {
		var err error
		if argument, err = l.db.ConversationOf(ctx, l.name, queued.Thread); err != nil {
			return err
		}
		if argument == "" {
			command = agent.Clear
		}
	}
	if command == agent.Reconnect && kind.Traits().ReconnectsByName(l.agentVersion()) {
		argument = l.State.ServerToReconnect()
	}
	l.log.Info("giving the agent a command", "command", command)
	return l.pastePending(ctx, home.PendingPaste{ID: queued.ID, Pasted: kind.Type(command, argument)})
}

// pastePending writes the file first, because the hook lets only a prompt that matches it pass as a message.
func (l *loop) pastePending(ctx context.Context, prepared home.PendingPaste) error {
	if err := l.folder.PendingPaste().Write(prepared); err != nil {
		return err
	}
	l.pendingPaste = prepared
	l.typeIn(ctx, "paste", func(ctx context.Context) error { return l.terminal().Paste(ctx, prepared.Pasted) })
	return nil
}

// closePendingPaste has the hook refuse the latest paste once its delivery is over.
func (l *loop) closePendingPaste() error {
	if !l.pendingPaste.Open || l.pendingPaste.ID == l.State.Delivery.Message.ID {
		return nil
	}
	l.pendingPaste.Open = false
	l.pendingPaste.Original = ""
	return l.folder.PendingPaste().Write(l.pendingPaste)
}

func (l *loop) messageOf(ctx context.Context, queued persona.QueuedMessage) (message.Message, error) {
	if !queued.Stored() {
		return message.Message{ID: queued.ID, From: message.Pantheon, Text: l.ownPrompt(queued), SentAt: l.now()}, nil
	}
	m, err := l.db.Message(ctx, queued.ID)
	if err != nil {
		return m, err
	}
	m.Recalled, err = l.recall(ctx, m)
	return m, err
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
		return cmp.Or(p.InitPrompt, harness.InitPrompt(harness.Persona{Harness: p.Harness, Definition: p.Definition}))
	}
	var texts []string
	for _, path := range []string{p.Definition, p.Harness} {
		// If a file has just gone missing, messages are held, and this prompt is sent again when the file is back.
		if text, err := config.ReadText(path); err == nil {
			texts = append(texts, text)
		}
	}
	return harness.InlinePrompt(texts, p.InitPrompt)
}
