package slack

import (
	"crypto/rand"
	"time"

	"pantheon/internal/chat"
)

// decodePayload converts what came through the socket, if it is a click, a message, or the edit or deletion of one.
func decodePayload(data []byte) (chat.Inbound, bool) {
	payload, err := parseValue(data)
	if err != nil {
		return chat.Inbound{}, false
	}
	if actions := payload.list("actions"); len(actions) > 0 {
		return clickOf(payload, actions[0]), true
	}
	event := message{payload.get("event")}
	kind := event.str("type")
	channel := event.str("channel")
	direct := event.str("channel_type") == "im"
	changed := message{event.get("message")}
	switch subtype := event.str("subtype"); {
	case kind != "message" && kind != "app_mention":
		return chat.Inbound{}, false
	case subtype == "message_deleted":
		ts := event.str("deleted_ts")
		return deletionAt(channel, event.get("previous_message").str("thread_ts"), ts), timestamp.MatchString(ts)
	case subtype == "message_changed" && changed.isTombstone():
		return deletionAt(channel, changed.str("thread_ts"), changed.ts()), timestamp.MatchString(changed.ts())
	case subtype == "message_changed":
		return changed.edit(channel, direct), changed.isSpeech()
	case kind == "app_mention" && !event.editedAt().IsZero():
		return event.edit(channel, direct), event.isSpeech()
	}
	return event.inbound(channel, direct), event.isSpeech()
}

// clickOf converts a press of a button. Each gets a random key, as Slack sends none twice.
func clickOf(payload, action value) chat.Inbound {
	post := payload.get("container")
	channel := payload.get("channel").str("id")
	inbound := inboundAt(channel, post.str("thread_ts"), post.str("message_ts"))
	inbound.Key = "slack:click:" + rand.Text()
	inbound.At = time.Now()
	inbound.User = payload.get("user").str("id")
	inbound.Direct = isDirect(channel)
	inbound.Follows = inbound.Place.Thread != inbound.ID
	inbound.Button = action.str("value")
	return inbound
}
