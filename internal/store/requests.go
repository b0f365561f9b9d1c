package store

import (
	"cmp"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// postRequest queues the posts that put a request for permission to an owner.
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
	for _, prompt := range asked.Request.Prompts(name) {
		post.Text = prompt.Text
		post.Buttons = prompt.Buttons
		t.enqueuePost(OutboundPost{Kind: Ask, Persona: name, Message: asked.Serves, Request: asked.Request.ID, Post: post})
	}
	t.step(asked.Serves, "asked for leave to use "+asked.Request.Tool+", as request "+asked.Request.ID)
}

// settle closes a request in the chat. It drops the prompts that are certainly unsent, and removes the buttons from the others.
func (t *tx) settle(settled persona.Settled) {
	id := settled.Request.ID
	outcome := settled.Decision.Outcome()
	t.exec("UPDATE sayings SET state = ? WHERE request = ? AND state = ? AND part = 0 AND NOT unsure", Dropped, id, Pending)
	prompts, err := collect(t.ctx, t.sql, outboundFields, selectOutbound+"WHERE request = ? AND request != '' AND state IN (?, ?) ORDER BY seq", id, Pending, Posted)
	t.err = cmp.Or(t.err, err)
	for i, prompt := range prompts {
		next := OutboundPost{Kind: Notice, Persona: prompt.Persona, Post: chat.Post{Place: prompt.Place, ReplyTo: prompt.ReplyTo}}
		if len(prompt.Buttons) > 0 {
			edit := next
			edit.Replaces = prompt.ID
			edit.Text = prompt.Text + "\n\n" + message.Notice(outcome)
			t.enqueuePost(edit)
		}
		if i == len(prompts)-1 {
			t.step(prompt.Message, "request "+id+": "+outcome)
			// An edit notifies nobody, so a timeout also gets a post of its own.
			if settled.Decision.Verdict == approval.TimedOut {
				next.Text = message.Notice(prompt.Persona + "'s request to use " + settled.Request.Tool + " has lapsed. " + outcome)
				t.enqueuePost(next)
			}
		}
	}
}
