package switchboard

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// unrecordedTries is few, because a person is waiting and can ask again.
const unrecordedTries = 4

// PostUnrecorded posts a notice that must not be stored or logged. Unlike any other post, it is lost in a crash.
func (s *Switchboard) PostUnrecorded(ctx context.Context, persona string, at place.Place, text string) error {
	conn := s.connOf(persona, at.Service)
	if conn == nil {
		return fmt.Errorf("%s has no %s bot", persona, at.Service.Title())
	}
	post := chat.Post{ID: string(message.NewID()), Place: at, Text: message.Notice(text), Made: time.Now()}
	for failures := 0; ; {
		posted, err := conn.bot.Post(ctx, post)
		if err == nil && !posted.More {
			return nil
		}
		if err == nil {
			post.Part++
			post.Unsure = false
			continue
		}
		failures++
		failure := chat.ErrorOf(err)
		post.Unsure = post.Unsure || failure.Kind == chat.MaybeSent
		isFinal := failure.Kind == chat.Refused || failure.Kind == chat.Unauthorised || failures == unrecordedTries
		if isFinal || !pause(ctx, s.Timing.backoff(failures, failure)) {
			return err
		}
	}
}
