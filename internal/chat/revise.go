package chat

import "slices"

// Revise applies a further copy of a message, or news of its edit or deletion, and reports whether that changes anything.
// Copies may come in any order, since each bot gets its own, and a catch-up repeats them.
func (m Inbound) Revise(news Inbound) (Inbound, bool) {
	switch {
	case m.User == "" || m.Change == Deleted:
		return m, false // a stranger's message, of which only the key is kept, and a deleted one cannot change
	case news.Change == Deleted:
		m = m.withContentOf(Inbound{})
		m.Quoted = nil
		m.Excerpt = ""
		m.Change = Deleted
		return m, true
	case news.EditedAt.Before(m.EditedAt):
		return m, false
	case news.Change == Edited || news.EditedAt.After(m.EditedAt):
		return m.withContentOf(news), !m.hasContentOf(news)
	case m.Quoted == nil && news.Quoted != nil:
		// One bot's copy of a reply to another bot may not show what it replies to.
		m.Quoted = news.Quoted
		m.Excerpt = news.Excerpt
		return m, true
	}
	return m, false
}

func (m Inbound) withContentOf(other Inbound) Inbound {
	m.Text = other.Text
	m.Files = other.Files
	m.Forwarded = other.Forwarded
	m.Unreadable = other.Unreadable
	m.Mentions = other.Mentions
	m.Addressee = other.Addressee
	m.EditedAt = other.EditedAt
	return m
}

// hasContentOf reports whether two copies have the same content. It ignores a file's Ref, which differs from bot to bot.
func (m Inbound) hasContentOf(other Inbound) bool {
	sameFile := func(a, b File) bool { return a.ID == b.ID && a.Name == b.Name }
	return m.Text == other.Text &&
		m.Unreadable == other.Unreadable &&
		slices.EqualFunc(m.Files, other.Files, sameFile) &&
		slices.EqualFunc(m.Forwarded, other.Forwarded, Inbound.hasContentOf)
}

// Join adds the next part of what a person has sent in one act, such as an album, a long paste or several forwards.
func (m Inbound) Join(next Inbound) Inbound {
	if m.Text != "" && next.Text != "" && !m.CutOff {
		m.Text += "\n"
	}
	m.Text += next.Text
	m.CutOff = next.CutOff
	m.Files = slices.Concat(m.Files, next.Files)
	m.Forwarded = slices.Concat(m.Forwarded, next.Forwarded)
	m.Mentions = slices.Concat(m.Mentions, next.Mentions)
	if m.Unreadable == "" {
		m.Unreadable = next.Unreadable
	}
	if m.Quoted == nil {
		m.Quoted = next.Quoted
		m.Excerpt = next.Excerpt
	}
	if next.EditedAt.After(m.EditedAt) {
		m.EditedAt = next.EditedAt
	}
	return m
}

// ReceivedBy returns the message with each file, also of what it points at, marked as received by a persona's bot.
func (m Inbound) ReceivedBy(persona string) Inbound {
	m.Files = slices.Clone(m.Files)
	for i := range m.Files {
		m.Files[i].Receiver = persona
	}
	m.Forwarded = slices.Clone(m.Forwarded)
	for i, forwarded := range m.Forwarded {
		m.Forwarded[i] = forwarded.ReceivedBy(persona)
	}
	if m.Quoted != nil {
		m.Quoted = new(m.Quoted.ReceivedBy(persona))
	}
	return m
}
