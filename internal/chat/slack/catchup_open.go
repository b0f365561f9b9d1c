package slack

import (
	"context"
	"slices"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

// checkOpen reports which of the open messages have been edited or deleted. Those that Slack lists together, at one
// channel's top level or in one thread, are checked together.
func (c *catchUp) checkOpen(ctx context.Context) error {
	var places []place.Place
	groups := map[place.Place][]chat.Inbound{}
	seen := map[string]bool{}
	for _, open := range c.gap.Open {
		if open.Button != "" || !timestamp.MatchString(open.ID) || seen[open.Key] {
			continue
		}
		seen[open.Key] = true
		in := open.Place
		if in.Thread == open.ID {
			in = in.WithoutThread()
		}
		if groups[in] == nil {
			places = append(places, in)
		}
		groups[in] = append(groups[in], open)
	}
	for _, in := range places {
		if err := c.checkGroup(ctx, in, groups[in]); err != nil {
			return err
		}
	}
	return nil
}

// checkGroup looks for some messages on one page. A page may end early, so a message that is not on it counts as
// deleted only once Slack has been asked for that message alone.
func (c *catchUp) checkGroup(ctx context.Context, in place.Place, group []chat.Inbound) error {
	var page []message
	if len(group) > 1 {
		slices.SortFunc(group, func(a, b chat.Inbound) int { return timeOf(a.ID).Compare(timeOf(b.ID)) })
		var err error
		page, err = c.bot.between(ctx, in, group[0].ID, group[len(group)-1].ID)
		if err != nil && !isThreadGone(err) {
			return c.passOver(ctx, in.Channel, err)
		}
	}
	for _, open := range group {
		current, found := findMessage(page, open.ID)
		if !found {
			alone, err := c.bot.between(ctx, open.Place, open.ID, open.ID)
			if err != nil && !isThreadGone(err) {
				return c.passOver(ctx, in.Channel, err)
			}
			current, found = findMessage(alone, open.ID)
		}
		var err error
		switch {
		case !found || current.isTombstone():
			err = c.receive(deletionAt(in.Channel, open.Place.Thread, open.ID))
		case current.isSpeech() && current.editedAt().After(open.EditedAt):
			c.reportedEdits[open.Key] = current.editedAt()
			err = c.receive(current.edit(in.Channel, open.Direct))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func findMessage(messages []message, ts string) (message, bool) {
	if at := slices.IndexFunc(messages, func(m message) bool { return m.ts() == ts }); at >= 0 {
		return messages[at], true
	}
	return message{}, false
}
