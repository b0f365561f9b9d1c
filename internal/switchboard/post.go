package switchboard

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

const resultInterval = 20 * time.Millisecond

// Post stores a saying, with a copy of its file, and returns it when it has
// ended or after patience. One whose id is known is not stored again.
func (s *Switchboard) Post(ctx context.Context, saying store.OutboundPost, patience time.Duration) (store.OutboundPost, error) {
	s.awaited.Store(saying.ID, true)
	defer s.awaited.Delete(saying.ID)
	if _, err := s.Store.OutboundPost(ctx, saying.ID); errors.Is(err, store.ErrNotFound) {
		if saying.File, err = s.keepFile(saying); err != nil {
			return saying, err
		}
		if err := s.Store.EnqueuePost(ctx, time.Now(), saying); err != nil {
			return saying, err
		}
	}
	for began := time.Now(); ; pause(ctx, resultInterval) {
		stored, err := s.Store.OutboundPost(ctx, saying.ID)
		if err = cmp.Or(err, ctx.Err()); err != nil || stored.State != store.Pending || time.Since(began) > patience {
			return stored, err
		}
	}
}

// Reply posts a persona's answer before its turn has ended. It reports whether the message that is served has a place in a chat.
func (s *Switchboard) Reply(ctx context.Context, persona string, served message.Message, text string) (hasChat bool, err error) {
	kind := store.Reply
	switch served.Origin.Route {
	case message.ToChat:
	case message.ToReport:
		kind = store.Report
	default:
		return false, nil
	}
	answer := message.Answer(text)
	if answer.Silent() {
		return true, nil
	}
	asked, err := s.Store.ChatOrigin(ctx, served.ID)
	if err != nil {
		return true, err
	}
	post := chat.Post{Place: served.Origin.Place(), ReplyTo: asked.ChatID, Text: answer.Reply}
	return true, s.Store.EnqueuePost(ctx, time.Now(), store.OutboundPost{Kind: kind, Persona: persona, Message: served.ID, Asker: asked.Asker, Post: post})
}

// keepFile makes a copy, since a script may delete its file before the chat can be reached.
func (s *Switchboard) keepFile(saying store.OutboundPost) (string, error) {
	if saying.File == "" {
		return "", nil
	}
	source, err := os.Open(saying.File)
	if err != nil {
		return "", err
	}
	defer source.Close()
	path := filepath.Join(s.Home.Outgoing(), saying.ID, filepath.Base(saying.File))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	kept, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(kept, io.LimitReader(source, message.MaxFileBytes))
	return path, errors.Join(err, kept.Sync(), kept.Close())
}

func discard(saying store.OutboundPost) {
	if saying.File != "" {
		_ = os.Remove(saying.File) // it is only a copy
		_ = os.Remove(filepath.Dir(saying.File))
	}
}

// Flush returns when each bot that is connected has nothing left to post or show, or when ctx ends.
func (s *Switchboard) Flush(ctx context.Context) {
	live := func(persona string, at place.Place) bool {
		l := s.connOf(persona, at.Service)
		return l != nil && l.wasConnected()
	}
	for ; ctx.Err() == nil; pause(ctx, resultInterval) {
		heads, _ := s.Store.PendingPosts(ctx) // what cannot be read cannot be waited for
		open, _ := s.Store.OpenChatMessages(ctx)
		if !slices.ContainsFunc(heads, func(saying store.OutboundPost) bool { return live(saying.Persona, saying.Place) }) &&
			!slices.ContainsFunc(open, func(q store.OpenChatMessage) bool { return q.Due != q.Shown && live(q.Persona, q.Place) }) {
			return
		}
	}
}
