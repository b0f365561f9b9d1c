package store

import (
	"cmp"

	"pantheon/internal/chat"
	"pantheon/internal/message"
)

// addressee holds the stored facts from which package message decides where a message's outcome and requests go.
type addressee struct {
	message.Audience
	id      message.ID
	persona string
	// chatID and asker are the service's ids for the message and its sender, if it came from a chat.
	chatID, asker string
}

// addresseeOf loads the addressee of a message. If the message is not stored, the addressee has no origin.
func (t *tx) addresseeOf(id message.ID) addressee {
	var delegated, delegatedFurther bool
	var lastRun message.State
	fields := func(a *addressee) []any {
		return []any{
			&a.id, &a.persona, &a.Origin.Route, &a.Origin.Address, &a.From.Role, &a.From.Name, &a.Scope,
			&a.chatID, &a.asker, &a.Direct, &a.Overheard, &delegated, &delegatedFurther, &lastRun,
		}
	}
	// The two subqueries may be slow, so the first runs only for a delegation and the second only for a job's run.
	found, err := collect(t.ctx, t.sql, fields, `SELECT m.id, m.persona, m.origin_route, m.origin_address, m.sender_role, m.sender_name, m.scope,
			coalesce(q.chat_id, ''), coalesce(q.asker, ''), coalesce(q.direct, 0), coalesce(q.overheard, 0), m.delegated,
			iif(m.delegated, EXISTS (SELECT 1 FROM messages WHERE chain = m.chain AND parent = m.id AND delegated), 0),
			iif(m.origin_route = ?2, coalesce((SELECT state FROM messages WHERE seq < m.seq AND persona = m.persona
				AND origin_route = ?2 AND sender_name = m.sender_name ORDER BY seq DESC LIMIT 1), ''), '')
		FROM messages m LEFT JOIN questions q ON q.message = m.id WHERE m.id = ?1`, id, message.ToReport)
	t.err = cmp.Or(t.err, err)
	to := cmp.Or(found...)
	to.AwaitsDelegate = to.Origin.Route == message.ToChat && delegated && !delegatedFurther
	to.LastRunCancelled = lastRun == message.Cancelled
	to.LastRunFailed = lastRun != "" && lastRun != message.Answered && !to.LastRunCancelled
	return to
}

// finish ends a message, and puts the outcome in the outbox if the origin is owed it.
func (t *tx) finish(id message.ID, outcome message.Outcome) {
	to := t.addresseeOf(id)
	outcome = to.Outcome(outcome)
	t.exec("UPDATE messages SET state = ?, reply = ?, whole = ?, said = ?, reason = ?, ended_at = ? WHERE id = ?",
		outcome.State, outcome.Reply, outcome.Whole, outcome.Said, outcome.Reason, t.now, id)
	if outcome.State == message.Cancelled {
		// The persona has not had the message's context, so the next message in that place must bring it.
		t.exec("DELETE FROM looks WHERE place = ? AND persona = ?", to.Origin.Address, to.persona)
	}
	t.touch(to.persona)
	t.step(id, describeOutcome(outcome))
	if to.IsOwed(outcome) {
		t.addToOutbox(to, Answer, outcome)
	}
}

// followUp puts the outcome of a later turn for a message in the outbox, unless that outcome is silent.
func (t *tx) followUp(id message.ID, outcome message.Outcome) {
	to := t.addresseeOf(id)
	outcome = to.Outcome(outcome)
	if !outcome.Silent() {
		t.addToOutbox(to, Later, outcome)
	}
	t.step(id, "a later turn was "+describeOutcome(outcome))
}

// addToOutbox adds an outcome to the outbox, and reports whether it is new. Only an entry for a persona is left unsent.
// The terminal finds its answer in the history, and an answer for a chat becomes a post of the persona's bot.
func (t *tx) addToOutbox(to addressee, kind OutboxKind, outcome message.Outcome) bool {
	if to.Origin.Route == message.Nowhere {
		return false
	}
	added := t.exec("INSERT OR IGNORE INTO outbox (message, kind, added_at, sent, state, reason, reply, whole, said) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		to.id, kind, t.now, to.Origin.Route != message.ToPersona, outcome.State, outcome.Reason, outcome.Reply, outcome.Whole, outcome.Said)
	if !added {
		return false
	}
	t.touch(to.persona)
	if text := to.ChatText(outcome); text != "" {
		t.enqueuePost(OutboundPost{
			Kind:    KindOfAnswer(to.Origin.Route),
			Persona: to.persona,
			Message: to.id,
			Asker:   to.asker,
			Post: chat.Post{
				Place:   to.Origin.Place(),
				ReplyTo: to.chatID,
				Text:    text,
			},
		})
	}
	return true
}
