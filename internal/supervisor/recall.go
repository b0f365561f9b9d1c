package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// How much is added to one message.
const (
	recalledEpisodes = 3
	recalledLinks    = 5
	recalledRuns     = 8
	// A run's report is cut to runBytes, and is left to memory once it is older than runAge.
	runBytes = 8000
	runAge   = 3 * 24 * time.Hour
)

// accessFor looks up who began a message's chain, which the privacy rule needs.
func (s *Supervisor) accessFor(ctx context.Context, m message.Message) memory.Access {
	first, _ := s.Store.Message(ctx, m.Cause.Chain) // an unknown sender gets the least access
	return memory.AccessFor(m.Scope, first.From.Role)
}

// recall returns the lines that are added to a message: what bears on it, and is not yet in the conversation.
func (l *loop) recall(ctx context.Context, m message.Message) (string, error) {
	l.recalled = store.Recalled{Persona: l.name, Conversation: l.State.Conversation}
	if message.IsRunThread(m.Thread) {
		return "", nil // the job has asked for a clean conversation
	}
	access := l.supervisor.accessFor(ctx, m)
	links, linksErr := l.recallWorkItems(ctx, m, access)
	memories, memoriesErr := l.recallMemories(ctx, m, access)
	runs, runsErr := l.recallRuns(ctx, m, access)
	return strings.Join(slices.Concat(links, memories, runs), "\n"), errors.Join(linksErr, memoriesErr, runsErr)
}

// recallRuns gives the main conversation the reports of the jobs that ran outside it, so that the persona can discuss them.
func (l *loop) recallRuns(ctx context.Context, m message.Message, access memory.Access) ([]string, error) {
	if l.State.Thread != "" {
		return nil, nil
	}
	runs, err := l.db.UntoldRuns(ctx, l.name, l.State.Conversation, l.now().Add(-runAge))
	var lines []string
	for _, run := range runs {
		if !access.AllowsReport(run, m.Origin.Place()) || len(lines) == recalledRuns {
			continue
		}
		report := run.Outcome().WholeAnswer()
		if len(report) > runBytes {
			report = strings.ToValidUTF8(report[:runBytes], "") + " (cut here)"
		}
		due := run.SentAt.In(l.zone()).Format("Mon Jan 2 15:04")
		lines = append(lines, fmt.Sprintf("- Your job %s, due %s, ran in a conversation of its own. You reported:\n%s", run.From.Name, due, report))
		l.recalled.Runs = append(l.recalled.Runs, run.ID)
	}
	return lines, err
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
	if !l.desired.persona.Memory {
		return nil, nil
	}
	conversation, channel := l.State.Conversation, memory.NoteChannel(m)
	l.recalled.Channel = channel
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
