package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// Prompt is something that was said to a persona. If it did not come as a message, only At and Text are set.
type Prompt struct {
	ID   message.ID   `json:"id,omitempty"`
	At   time.Time    `json:"at"`
	From string       `json:"from,omitempty"`
	Role message.Role `json:"role,omitempty"`
	Text string       `json:"text"`
}

// HistoryEntry is a message with all of its tries, or a turn that no message has opened.
type HistoryEntry struct {
	Opener persona.Opener `json:"opened_by"`
	Prompt
	// Joined are the messages that have shared the turn, and so have the same answer.
	Joined []Prompt `json:"joined,omitempty"`
	// Serves is the earlier message that the turn went on working for, if there is one.
	Serves  message.ID         `json:"serves,omitempty"`
	State   message.State      `json:"state"`
	Answer  string             `json:"answer"`
	Reason  string             `json:"reason"`
	EndedAt time.Time          `json:"ended_at,omitzero"`
	Tools   persona.ToolCounts `json:"tools"`
}

// selectHistory selects queued messages first, and then the other entries by when they started, the latest first. An
// earlier release stored turns without their texts, so those turns are left out and only their messages appear.
const selectHistory = `SELECT opener, id, at, sender, role, text, serves, state, answer, reason, ended_at, tools FROM (
		SELECT ?3 AS opener, id, sent_at AS at, sender_name AS sender, sender_role AS role, text, iif(serves = id, '', serves) AS serves,
			state, iif(whole = '', reply, whole) AS answer, reason, ended_at, 'null' AS tools,
			coalesce(nullif(started_at, 0), nullif(ended_at, 0), sent_at) AS taken_at, seq
		FROM messages WHERE persona = ?1 AND joined_to = ''
		UNION ALL
		SELECT opener, '', began_at, '', '', prompt, serves, state, answer, reason, ended_at, tools, began_at, seq
		FROM turns WHERE persona = ?1 AND opener NOT IN ('', ?3)
	) ORDER BY state = 'queued' DESC, taken_at DESC, seq DESC LIMIT ?2`

func historyFields(e *HistoryEntry) []any {
	return []any{
		&e.Opener, &e.ID, millis{&e.At}, &e.From, &e.Role, &e.Text, &e.Serves,
		&e.State, &e.Answer, &e.Reason, millis{&e.EndedAt}, document[persona.ToolCounts]{&e.Tools},
	}
}

// History returns a persona's last limit entries, or all if limit is 0, oldest first.
func (s *Store) History(ctx context.Context, name string, limit int) ([]HistoryEntry, error) {
	entries, err := collect(ctx, s.db, historyFields, selectHistory, name, cmp.Or(limit, -1), persona.OpenedByMessage)
	if err != nil {
		return nil, err
	}
	slices.Reverse(entries)
	for i := range entries {
		if err := s.completeEntry(ctx, &entries[i]); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// completeEntry adds to a message's entry the messages that have joined it, and the tools of all its tries.
func (s *Store) completeEntry(ctx context.Context, entry *HistoryEntry) error {
	if entry.Tools == nil {
		entry.Tools = persona.ToolCounts{}
	}
	if entry.ID == "" {
		return nil
	}
	tries, err := collect(ctx, s.db, func(tools *persona.ToolCounts) []any { return []any{document[persona.ToolCounts]{tools}} },
		"SELECT tools FROM turns WHERE message = ?", entry.ID)
	if err != nil {
		return err
	}
	for _, tools := range tries {
		for tool, calls := range tools {
			entry.Tools[tool] += calls
		}
	}
	entry.Joined, err = collect(ctx, s.db, func(p *Prompt) []any { return []any{&p.ID, millis{&p.At}, &p.From, &p.Role, &p.Text} },
		"SELECT id, sent_at, sender_name, sender_role, text FROM messages WHERE joined_to = ? AND joined_to != '' ORDER BY seq", entry.ID)
	return err
}
