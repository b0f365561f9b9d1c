package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

const (
	// postEvent is the type of a post's metadata. It has no dot, because Slack would then drop the metadata.
	postEvent = "pantheon_post"
	// clockMargin covers a clock that is ahead of Slack's.
	clockMargin = 5 * time.Minute
)

// Post sends one part, with a mark in its metadata. If an earlier try may have sent the part, it first looks for
// that mark.
func (b *Bot) Post(ctx context.Context, post chat.Post) (chat.Posted, error) {
	var err error
	post.Place, err = b.channelOf(ctx, post.Place)
	if err != nil {
		return chat.Posted{}, err
	}
	parts := render(post.Text)
	if post.Edits != "" {
		return chat.Posted{}, b.edit(ctx, post, parts)
	}
	last := len(parts) - 1
	if post.Part == last && len(post.Buttons) > 0 {
		parts[last].blocks = append(parts[last].blocks, buttonsBlock(post.Buttons))
	}
	if post.Part >= len(parts) {
		return chat.Posted{}, b.upload(ctx, post)
	}
	mark := fmt.Sprintf("%s/%d", post.ID, post.Part)
	ts, err := b.findEarlierTry(ctx, post, func(m message) bool {
		return m.get("metadata").str("event_type") == postEvent && m.markID() == mark
	})
	if err == nil && ts == "" {
		ts, err = b.send(ctx, post.Place, parts[post.Part], markOf(postEvent, mark))
	}
	posted := chat.Posted{ID: ts, More: post.Part+1 < len(parts) || post.File != ""}
	if post.Place.Thread == "" {
		posted.Thread = place.Place{Service: place.Slack, Channel: post.Place.Channel, Thread: ts}
	}
	return posted, err
}

// channelOf returns a place with its channel's id. That differs only for a place that names a user.
func (b *Bot) channelOf(ctx context.Context, at place.Place) (place.Place, error) {
	if !at.Service.IsUser(at.Channel) {
		return at, nil
	}
	direct, _, _, err := b.api.OpenConversationContext(ctx, &slackapi.OpenConversationParameters{Users: []string{at.Channel}})
	if err != nil {
		return at, b.classify(err)
	}
	at.Channel = direct.ID
	return at, nil
}

// markOf returns the metadata by which a later try recognises a message.
func markOf(event, id string) slackapi.SlackMetadata {
	return slackapi.SlackMetadata{EventType: event, EventPayload: map[string]any{"id": id}}
}

func (m message) markID() string { return m.get("metadata").get("event_payload").str("id") }

func buttonsBlock(buttons []approval.Button) slackapi.Block {
	var elements []slackapi.BlockElement
	for _, button := range buttons {
		label := slackapi.NewTextBlockObject(slackapi.PlainTextType, button.Label, false, false)
		elements = append(elements, slackapi.NewButtonBlockElement(button.Value, button.Value, label))
	}
	return slackapi.NewActionBlock("", elements...)
}

// edit makes a post show the last of some parts, and no buttons.
func (b *Bot) edit(ctx context.Context, post chat.Post, parts []part) error {
	if len(parts) == 0 {
		parts = render(ellipsis) // Slack refuses a blank message, which would keep its buttons
	}
	last := parts[len(parts)-1]
	_, _, _, err := b.api.UpdateMessageContext(ctx, post.Place.Channel, post.Edits,
		slackapi.MsgOptionText(last.summary(), false), slackapi.MsgOptionBlocks(last.blocks...))
	return b.classify(err)
}

// findEarlierTry returns the ts of the message that an earlier try has posted, or "" if there is none.
func (b *Bot) findEarlierTry(ctx context.Context, post chat.Post, matches func(message) bool) (string, error) {
	if !post.Unsure {
		return "", nil
	}
	since := post.Made.Add(-clockMargin)
	messages, err := b.messages(ctx, post.Place, since)
	threadGone := isThreadGone(err)
	if threadGone {
		messages, err = b.messages(ctx, post.Place.WithoutThread(), since)
	}
	// Where the bot may not read, posting twice is better than never.
	if err != nil && b.kindOf(err) != chat.Refused {
		return "", b.classify(err)
	}
	at := slices.IndexFunc(messages, matches)
	switch {
	case at < 0:
		return "", nil
	case threadGone:
		return "", b.withdraw(ctx, post.Place.Channel, messages[at].ts())
	}
	return messages[at].ts(), nil
}

// send posts a part, and returns its ts. If Slack refuses the blocks, it posts the whole plain text alone, which
// Slack may split but does not cut.
func (b *Bot) send(ctx context.Context, to place.Place, content part, mark slackapi.SlackMetadata) (string, error) {
	options := slackapi.MsgOptionCompose(
		slackapi.MsgOptionDisableMarkdown(), slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl(),
		slackapi.MsgOptionMetadata(mark),
	)
	if to.Thread != "" {
		options = slackapi.MsgOptionCompose(options, slackapi.MsgOptionTS(to.Thread))
	}
	_, ts, landed, err := b.api.PostMessageWithResponseContext(ctx, to.Channel, options,
		slackapi.MsgOptionText(content.summary(), false), slackapi.MsgOptionBlocks(content.blocks...))
	if code := codeOf(err); strings.Contains(code, "block") || strings.Contains(code, "table") || code == "invalid_attachments" {
		_, ts, landed, err = b.api.PostMessageWithResponseContext(ctx, to.Channel, options, slackapi.MsgOptionText(content.text, false))
	}
	if err != nil {
		return "", b.classify(err)
	}
	if to.Thread != "" && landed.Timestamp != "" && landed.ThreadTimestamp == "" {
		return "", b.withdraw(ctx, to.Channel, ts)
	}
	return ts, nil
}

// withdraw deletes a reply that Slack has put at a channel's top level, as it does when the parent has been deleted.
// It always returns an error. While the reply may still be deleted, that is MaybeSent, so that the next try finds it.
func (b *Bot) withdraw(ctx context.Context, channel, ts string) error {
	_, _, err := b.api.DeleteMessageContext(ctx, channel, ts)
	if err == nil || b.kindOf(err) == chat.Refused {
		return questionDeleted()
	}
	failure := chat.ErrorOf(b.classify(err))
	failure.Kind = chat.MaybeSent
	return failure
}

func questionDeleted() error {
	return &chat.Error{Kind: chat.Refused, Text: "the question was deleted, so there is no thread to answer in"}
}
