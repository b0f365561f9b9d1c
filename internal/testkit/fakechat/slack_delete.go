package fakechat

import "slices"

// Delete removes a message. One with replies leaves a tombstone, which goes with the last of them.
func (s *Slack) Delete(channel, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := must(s.channelLocked(channel), channel)
	s.deleteLocked(c, must(c.message(id), id))
}

// deletePost is chat.delete, with which a bot can delete only its own messages.
func (s *Slack) deletePost(r slackRequest) slackReply {
	channel, refusal := s.joinedChannelLocked(r.bot, r.Args.Get("channel"))
	if channel == nil {
		return refusal
	}
	message := channel.message(r.Args.Get("ts"))
	switch {
	case message == nil || message.Subtype == tombstone:
		return slackReply{Error: "message_not_found"}
	case message.User != r.bot.User:
		return s.rejectLocked(r.Call, "cant_delete_message", "")
	}
	s.deleteLocked(channel, message)
	return slackReply{Channel: encode(channel.ID), TS: message.TS}
}

func (s *Slack) deleteLocked(c *slackChannel, message *slackMessage) {
	s.posts = slices.DeleteFunc(s.posts, func(p Post) bool { return p.Channel == c.ID && p.ID == message.TS })
	previous := *message
	if message.ReplyCount > 0 {
		*message = slackMessage{
			Type: "message", Subtype: tombstone, User: "USLACKBOT", Text: "This message was deleted.", Hidden: true,
			TS: previous.TS, ThreadTS: previous.TS, ReplyCount: previous.ReplyCount, LatestReply: previous.LatestReply,
			events: previous.events,
		}
		s.changedLocked(c, previous, *message, slackMessage{})
		return
	}
	message.reactions = nil
	c.messages = slices.DeleteFunc(c.messages, func(m *slackMessage) bool { return m == message })
	c.deleted = append(c.deleted, message)
	s.raiseLocked(c, slackMessage{}, slackMessage{
		Type: "message", Subtype: "message_deleted", TS: s.timestampLocked(), Hidden: true, DeletedTS: message.TS, Previous: &previous,
	})
	if !message.isReply() {
		return
	}
	parent := c.message(message.ThreadTS)
	parent.ReplyCount--
	parent.LatestReply = ""
	for _, m := range c.messages {
		if m.isReply() && m.ThreadTS == parent.TS {
			parent.LatestReply = m.TS
		}
	}
	if parent.Subtype == tombstone && parent.ReplyCount == 0 {
		s.deleteLocked(c, parent)
	}
}
