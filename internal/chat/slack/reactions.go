package slack

import (
	"context"
	"time"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

var reactions = map[chat.Reaction]string{
	chat.Queued:  "hourglass_flowing_sand",
	chat.Working: "eyes",
	chat.Done:    "white_check_mark",
	chat.Quiet:   "white_check_mark",
	chat.Failed:  "x",
}

// SetReaction adds the new reaction and removes the previous one. It normally removes no other, as Slack allows only
// about 20 removals a minute. But a crash or a failed call can leave a reaction that the caller has no record of. So a
// final reaction removes both Queued and Working if the message is older than this Bot, or if a call for it has failed.
func (b *Bot) SetReaction(ctx context.Context, at place.Place, id string, from, to chat.Reaction) (time.Duration, error) {
	if id == "" {
		return 0, nil
	}
	item := slackapi.NewRefToMessage(at.Channel, id)
	stale := []chat.Reaction{from}
	if to.Final() {
		_, hasFailed := b.unsureReactions.LoadAndDelete(item)
		if hasFailed || timeOf(id).Before(b.created) {
			stale = []chat.Reaction{chat.Queued, chat.Working}
		}
	}
	err := b.swapReactions(ctx, item, stale, to)
	if err != nil && b.kindOf(err) != chat.Refused {
		b.unsureReactions.Store(item, true)
	}
	return 0, b.classify(err)
}

func (b *Bot) swapReactions(ctx context.Context, item slackapi.ItemRef, stale []chat.Reaction, to chat.Reaction) error {
	if to != chat.NoReaction {
		if err := b.api.AddReactionContext(ctx, reactions[to], item); err != nil && codeOf(err) != "already_reacted" {
			return err
		}
	}
	for _, old := range stale {
		if old == chat.NoReaction || reactions[old] == reactions[to] {
			continue
		}
		if err := b.api.RemoveReactionContext(ctx, reactions[old], item); err != nil && codeOf(err) != "no_reaction" {
			return err
		}
	}
	return nil
}
