package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// How much is added to one message.
const (
	recalledEpisodes = 3
	recalledLinks    = 5
)

// accessFor looks up who began a message's chain, which the privacy rule needs.
func (s *Supervisor) accessFor(ctx context.Context, m message.Message) memory.Access {
	first, _ := s.Store.Message(ctx, m.Cause.Chain) // an unknown sender gets the least access
	return memory.AccessFor(m.Scope, first.From.Role)
}

// recall returns the lines that are added to a message: what bears on it, and is not yet in the conversation.
func (l *loop) recall(ctx context.Context, m message.Message) (string, error) {
	access := l.supervisor.accessFor(ctx, m)
	links, linksErr := l.recallWorkItems(ctx, m, access)
	memories, memoriesErr := l.recallMemories(ctx, m, access)
	return strings.Join(slices.Concat(links, memories), "\n"), errors.Join(linksErr, memoriesErr)
}

// recallWorkItems names the other threads about each work item in a message.
func (l *loop) recallWorkItems(ctx context.Context, m message.Message, access memory.Access) ([]string, error) {
	var lines []string
	text := m.Text + "\n" + m.Quoted
	if m.Delegated {
		text += "\n" + m.Context // the thread names its work item, even if the task does not
	}
	for _, item := range l.desired.config.WorkItems(text) {
		trail, err := l.db.Trail(ctx, item)
		if err != nil {
			return nil, err
		}
		var links []string
		for _, mention := range trail {
			if mention.Place != m.Thread && access.Allows(mention.Scope) && len(links) < recalledLinks {
				links = append(links, strings.TrimSpace(mention.Place+" "+mention.Link))
			}
		}
		if len(links) > 0 {
			lines = append(lines, fmt.Sprintf("- %s is also in: %s", item, strings.Join(links, ", ")))
		}
	}
	return lines, nil
}

// recallMemories returns the channel's note and the best episodes, and notes them in l.recalled.
func (l *loop) recallMemories(ctx context.Context, m message.Message, access memory.Access) ([]string, error) {
	l.recalled = store.Recalled{}
	if !l.desired.persona.Memory {
		return nil, nil
	}
	conversation, channel := l.State.Conversation, memory.NoteChannel(m)
	l.recalled = store.Recalled{Persona: l.name, Conversation: conversation, Channel: channel}
	note, err := l.db.Note(ctx, l.now(), l.name, channel, conversation)
	if err != nil {
		return nil, err
	}
	var lines []string
	if note != "" {
		lines = append(lines, "- Your note for this channel: "+strings.Join(strings.Fields(note), " "))
	}
	episodes, err := l.db.Search(ctx, store.Search{Persona: l.name, Text: m.Text, Limit: recalledEpisodes, Access: access, Conversation: conversation})
	for _, episode := range episodes {
		lines = append(lines, "- "+episode.Line(m.Text, l.zone()))
		l.recalled.Episodes = append(l.recalled.Episodes, episode.ID)
	}
	return lines, err
}
