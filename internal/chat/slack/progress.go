package slack

import (
	"context"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/chat"
)

// progressEvent is the type of a progress message's metadata, which Slack keeps through edits.
const progressEvent = "pantheon_progress"

// isProgress reports whether it is the progress message of any persona's bot.
func (m message) isProgress() bool {
	return m.isFromBot() && m.get("metadata").str("event_type") == progressEvent
}

// ShowProgress posts or edits a progress message. Slack has no way to post silently.
func (b *Bot) ShowProgress(ctx context.Context, progress chat.Progress) (chat.Progress, error) {
	progress, err := b.locateProgress(ctx, progress)
	if err != nil {
		return progress, err
	}
	content := render(progress.Text)[0]
	if len(progress.Buttons) > 0 {
		content.blocks = append(content.blocks, buttonsBlock(progress.Buttons))
	}
	if progress.ChatID == "" {
		progress.ChatID, err = b.send(ctx, progress.Place, content, markOf(progressEvent, progress.ID))
		return progress, err
	}
	_, _, _, err = b.api.UpdateMessageContext(ctx, progress.Place.Channel, progress.ChatID,
		slackapi.MsgOptionText(content.summary(), false), slackapi.MsgOptionBlocks(content.blocks...))
	return progress, b.classify(err)
}

// RemoveProgress deletes a progress message.
func (b *Bot) RemoveProgress(ctx context.Context, progress chat.Progress) error {
	progress, err := b.locateProgress(ctx, progress)
	if err != nil || progress.ChatID == "" {
		return err
	}
	_, _, err = b.api.DeleteMessageContext(ctx, progress.Place.Channel, progress.ChatID)
	if codeOf(err) == "message_not_found" {
		return nil
	}
	return b.classify(err)
}

// locateProgress fills in a progress message's channel, and its ts if an earlier try has posted it.
func (b *Bot) locateProgress(ctx context.Context, progress chat.Progress) (chat.Progress, error) {
	at, err := b.channelOf(ctx, progress.Place)
	if err != nil {
		return progress, err
	}
	progress.Place = at
	if progress.ChatID != "" {
		return progress, nil
	}
	earlier := chat.Post{Place: at, Made: progress.Made, Unsure: progress.Unsure}
	progress.ChatID, err = b.findEarlierTry(ctx, earlier, func(m message) bool { return m.isProgress() && m.markID() == progress.ID })
	return progress, err
}
