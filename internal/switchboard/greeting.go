package switchboard

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// This file has the messages that Pantheon answers by itself. No model gets them.

// greet answers the message with which a client opens a direct message. It says nothing to a stranger once there is an owner,
// unless the message holds a pairing code.
func (conn *botConn) greet(ctx context.Context, inbound store.Inbound, known people) error {
	var text string
	switch {
	case known.role(inbound.User) != "":
		text = fmt.Sprintf("Write here to talk to %s.", conn.persona)
	case codeText.MatchString(inbound.Text):
		text = "That pairing code has expired or has been used. Run `pantheon pair` on your computer for another."
	case len(known.owners) == 0:
		text = "This bot has no owner yet. If it is yours, run `pantheon pair` on your computer, and open the link that it prints."
	}
	return conn.answerAndIgnore(ctx, inbound, text)
}

// explainAnonymity answers an administrator who addresses this bot in the group's name.
func (conn *botConn) explainAnonymity(ctx context.Context, inbound store.Inbound) error {
	identity := conn.whoAmI()
	isReply := inbound.Quoted != nil && inbound.Quoted.User == identity.User
	if !isReply && !slices.Contains(inbound.Mentions, identity.Handle) {
		return nil
	}
	return conn.answerAndIgnore(ctx, inbound,
		"This was sent in the group's name, so Pantheon cannot tell whether it is from an owner. Switch off Remain Anonymous, and send it again.")
}

// answerAndIgnore posts a notice, unless text is empty. The notice's fixed id keeps a repeated message from getting a second one.
func (conn *botConn) answerAndIgnore(ctx context.Context, inbound store.Inbound, text string) error {
	if text != "" {
		post := chat.Post{ID: digest(inbound.Key), Place: inbound.Place, ReplyTo: inbound.ID, Text: message.Notice(text)}
		if err := conn.sb.Store.EnqueuePost(ctx, time.Now(), store.OutboundPost{Kind: store.Notice, Persona: conn.persona, Post: post}); err != nil {
			return err
		}
	}
	_, err := conn.sb.Store.Ignore(ctx, time.Now(), inbound)
	return err
}
