package store

import (
	"cmp"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// postRequest has a bot put a request for permission to an owner.
func (t *tx) postRequest(name string, asked persona.Asked) {
	to := t.addresseeOf(asked.Serves)
	if to.Origin.Route == message.ToReport {
		row := t.sql.QueryRowContext(t.ctx, "SELECT EXISTS (SELECT 1 FROM messages WHERE scope = ? AND sender_role = ?)", to.Scope, message.Owner)
		t.err = cmp.Or(t.err, row.Scan(&to.OwnerSpokeInScope))
	}
	post := chat.Post{Place: message.Origin{Route: message.ToReport, Address: asked.ReportTo}.Place()}
	if to.SeesRequests() {
		post = chat.Post{Place: to.Origin.Place(), ReplyTo: to.chatID}
	}
	for _, card := range asked.Request.Prompts(name) {
		post.Text = card.Text
		post.Buttons = card.Buttons
		t.enqueuePost(OutboundPost{Kind: Ask, Persona: name, Message: asked.Serves, Request: asked.Request.ID, Post: post})
	}
	t.step(asked.Serves, "asked for leave to use "+asked.Request.Tool+", as request "+asked.Request.ID)
}

// settle takes the buttons away from what may have been posted, and drops the rest.
func (t *tx) settle(settled persona.Settled) {
	id, outcome := settled.Request.ID, settled.Decision.Outcome()
	t.exec("UPDATE sayings SET state = ? WHERE request = ? AND state = ? AND part = 0 AND NOT unsure", Dropped, id, Pending)
	cards, err := collect(t.ctx, t.sql, outboundFields, selectOutbound+"WHERE request = ? AND request != '' AND state IN (?, ?) ORDER BY seq", id, Pending, Posted)
	t.err = cmp.Or(t.err, err)
	for i, card := range cards {
		next := OutboundPost{Kind: Notice, Persona: card.Persona, Post: chat.Post{Place: card.Place, ReplyTo: card.ReplyTo}}
		if len(card.Buttons) > 0 {
			edit := next
			edit.Replaces, edit.Text = card.ID, card.Text+"\n\n"+message.Notice(outcome)
			t.enqueuePost(edit)
		}
		if i == len(cards)-1 {
			t.step(card.Message, "request "+id+": "+outcome)
			// An edit notifies nobody.
			if next.Text = message.Notice(card.Persona + "'s request to use " + settled.Request.Tool + " has lapsed. " + outcome); settled.Decision.Verdict == approval.TimedOut {
				t.enqueuePost(next)
			}
		}
	}
}
