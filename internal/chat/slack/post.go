package slack

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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
	if post.Place.Service.IsUser(post.Place.Channel) {
		direct, _, _, err := b.api.OpenConversationContext(ctx, &slackapi.OpenConversationParameters{Users: []string{post.Place.Channel}})
		if err != nil {
			return chat.Posted{}, b.classify(err)
		}
		post.Place.Channel = direct.ID
	}
	parts := render(post.Text)
	last := len(parts) - 1
	if post.Edits != "" {
		_, _, _, err := b.api.UpdateMessageContext(ctx, post.Place.Channel, post.Edits,
			slackapi.MsgOptionText(parts[last].text, false), slackapi.MsgOptionBlocks(parts[last].blocks...))
		return chat.Posted{}, b.classify(err)
	}
	if post.Part == last && len(post.Buttons) > 0 {
		parts[last].blocks = append(parts[last].blocks, buttonsBlock(post.Buttons))
	}
	if post.Part >= len(parts) {
		return chat.Posted{}, b.upload(ctx, post)
	}
	mark := fmt.Sprintf("%s/%d", post.ID, post.Part)
	ts, err := b.findEarlierTry(ctx, post, func(m slackapi.Message) bool {
		return m.Metadata.EventType == postEvent && m.Metadata.EventPayload["id"] == mark
	})
	if err == nil && ts == "" {
		ts, err = b.send(ctx, post.Place, parts[post.Part], mark)
	}
	posted := chat.Posted{ID: ts, More: post.Part+1 < len(parts) || post.File != ""}
	if post.Place.Thread == "" {
		posted.Thread = place.Place{Service: place.Slack, Channel: post.Place.Channel, Thread: ts}
	}
	return posted, err
}

func buttonsBlock(buttons []approval.Button) slackapi.Block {
	var elements []slackapi.BlockElement
	for _, button := range buttons {
		label := slackapi.NewTextBlockObject(slackapi.PlainTextType, button.Label, false, false)
		elements = append(elements, slackapi.NewButtonBlockElement(button.Value, button.Value, label))
	}
	return slackapi.NewActionBlock("", elements...)
}

// findEarlierTry returns the ts of the message that an earlier try has posted, or "" if there is none.
func (b *Bot) findEarlierTry(ctx context.Context, post chat.Post, matches func(slackapi.Message) bool) (string, error) {
	if !post.Unsure {
		return "", nil
	}
	messages, err := b.messages(ctx, post.Place, post.Made.Add(-clockMargin))
	if i := slices.IndexFunc(messages, matches); i >= 0 {
		return messages[i].Timestamp, nil
	}
	if err != nil && chat.ErrorOf(err).Kind == chat.Refused {
		return "", nil // where the bot may not read, posting twice is better than never
	}
	return "", err
}

// send posts a part, and returns its ts. If Slack refuses the blocks, it posts the plain text alone.
func (b *Bot) send(ctx context.Context, to place.Place, content part, mark string) (string, error) {
	options := []slackapi.MsgOption{
		slackapi.MsgOptionText(content.text, false), slackapi.MsgOptionDisableMarkdown(),
		slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl(),
		slackapi.MsgOptionMetadata(slackapi.SlackMetadata{EventType: postEvent, EventPayload: map[string]any{"id": mark}}),
	}
	if to.Thread != "" {
		options = append(options, slackapi.MsgOptionTS(to.Thread))
	}
	_, ts, err := b.api.PostMessageContext(ctx, to.Channel, append(slices.Clip(options), slackapi.MsgOptionBlocks(content.blocks...))...)
	if code := codeOf(err); strings.Contains(code, "block") || strings.Contains(code, "table") || code == "invalid_attachments" {
		_, ts, err = b.api.PostMessageContext(ctx, to.Channel, options...)
	}
	return ts, b.classify(err)
}

// upload sends a post's file. It recognises an earlier try by name and size, as a file takes no metadata.
func (b *Bot) upload(ctx context.Context, post chat.Post) error {
	if post.File == "" {
		return nil // the text had nothing to show
	}
	info, err := os.Stat(post.File)
	if err != nil {
		return &chat.Error{Kind: chat.Refused, Text: err.Error()}
	}
	name := filepath.Base(post.File)
	ts, err := b.findEarlierTry(ctx, post, func(m slackapi.Message) bool {
		return m.User == b.self.Load().UserID && !timeOf(m.Timestamp).Before(post.Made) &&
			slices.ContainsFunc(m.Files, func(file slackapi.File) bool { return file.Name == name && int64(file.Size) == info.Size() })
	})
	if err != nil || ts != "" {
		return err
	}
	_, err = b.transfer.UploadFileContext(ctx, slackapi.UploadFileParameters{
		File:            post.File,
		Filename:        name,
		Title:           name,
		FileSize:        int(info.Size()),
		Channel:         post.Place.Channel,
		ThreadTimestamp: post.Place.Thread,
	})
	return b.classify(err)
}

var reactions = map[chat.Reaction]string{
	chat.Queued:  "hourglass_flowing_sand",
	chat.Working: "eyes",
	chat.Done:    "white_check_mark",
	chat.Quiet:   "white_check_mark",
	chat.Failed:  "x",
}

// SetReaction adds the new reaction and removes the earlier ones, including one that a crash may have left unrecorded.
func (b *Bot) SetReaction(ctx context.Context, at place.Place, id string, from, to chat.Reaction) (time.Duration, error) {
	if id == "" {
		return 0, nil
	}
	item := slackapi.NewRefToMessage(at.Channel, id)
	if err := b.api.AddReactionContext(ctx, reactions[to], item); err != nil && codeOf(err) != "already_reacted" {
		return 0, b.classify(err)
	}
	if to == chat.Queued && from == chat.NoReaction {
		return 0, nil // the first reaction has no earlier one
	}
	for _, old := range []chat.Reaction{chat.Queued, chat.Working} {
		if old == to {
			continue
		}
		if err := b.api.RemoveReactionContext(ctx, reactions[old], item); err != nil && codeOf(err) != "no_reaction" {
			return 0, b.classify(err)
		}
	}
	return 0, nil
}
