package store

import (
	"cmp"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// ask puts a request where its turn came from, unless no owner can be there.
func (t *tx) ask(name string, asked persona.Asked) {
	type origin struct{ place, chatID string }
	origins, err := collect(t.ctx, t.sql, func(o *origin) []any { return []any{&o.place, &o.chatID} },
		`SELECT m.origin_address, coalesce(q.chat_id, '') FROM messages m LEFT JOIN questions q ON q.message = m.id
		WHERE m.id = ?1 AND CASE m.origin_route
			WHEN ?2 THEN m.scope = ?5 OR EXISTS (SELECT 1 FROM messages WHERE scope = m.scope AND sender_role = ?4)
			WHEN ?3 THEN NOT (q.direct AND m.sender_role != ?4)
		END`,
		asked.Serves, message.ToReport, message.ToChat, message.Owner, message.Home)
	t.err = cmp.Or(t.err, err)
	to := cmp.Or(append(origins, origin{place: asked.ReportTo})...)
	for _, card := range asked.Request.Cards(name) {
		saying := Saying{Kind: Ask, Persona: name, Message: asked.Serves, Request: asked.Request.ID, Post: chat.Post{
			ReplyTo: to.chatID, Text: card.Text, Buttons: card.Buttons,
		}}
		_ = saying.Place.UnmarshalText([]byte(to.place)) // it takes any text
		t.say(saying)
	}
	t.step(asked.Serves, "asked for leave to use "+asked.Request.Tool+", as request "+asked.Request.ID)
}

// settle takes the buttons away from what may have been posted, and drops the rest.
func (t *tx) settle(settled persona.Settled) {
	id, outcome := settled.Request.ID, settled.Decision.Outcome()
	t.exec("UPDATE sayings SET state = ? WHERE request = ? AND state = ? AND part = 0 AND NOT unsure", Dropped, id, Unsaid)
	cards, err := collect(t.ctx, t.sql, sayingFields, selectSayings+"WHERE request = ? AND request != '' AND state IN (?, ?) ORDER BY seq", id, Unsaid, Posted)
	t.err = cmp.Or(t.err, err)
	for i, card := range cards {
		next := Saying{Kind: Notice, Persona: card.Persona, Post: chat.Post{Place: card.Place, ReplyTo: card.ReplyTo}}
		if len(card.Buttons) > 0 {
			edit := next
			edit.Replaces, edit.Text = card.ID, card.Text+"\n\n"+message.Notice(outcome)
			t.say(edit)
		}
		if i == len(cards)-1 {
			t.step(card.Message, "request "+id+": "+outcome)
			// An edit notifies nobody.
			if next.Text = message.Notice(card.Persona + "'s request to use " + settled.Request.Tool + " has lapsed. " + outcome); settled.Decision.Verdict == approval.TimedOut {
				t.say(next)
			}
		}
	}
}
