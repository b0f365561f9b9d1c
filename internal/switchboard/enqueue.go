package switchboard

import (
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

// Post queues a post, with a copy of its file, and returns the stored post once it has ended or patience has
// passed. A post whose id is already stored is not queued again.
func (s *Switchboard) Post(ctx context.Context, post store.OutboundPost, patience time.Duration) (store.OutboundPost, error) {
	s.awaited.Store(post.ID, true)
	defer s.awaited.Delete(post.ID)
	if _, err := s.Store.OutboundPost(ctx, post.ID); errors.Is(err, store.ErrNotFound) {
		post.File, err = s.keepFile(post)
		if err != nil {
			return post, err
		}
		if err := s.Store.EnqueuePost(ctx, time.Now(), post); err != nil {
			return post, err
		}
	}
	began := time.Now()
	for {
		stored, err := s.Store.OutboundPost(ctx, post.ID)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil || stored.State != store.Pending || time.Since(began) > patience {
			return stored, err
		}
		pause(ctx, resultInterval)
	}
}

// Reply posts a persona's answer before its turn has ended. It reports whether the message that is served has a place in a chat.
func (s *Switchboard) Reply(ctx context.Context, persona string, served message.Message, text string) (hasChat bool, err error) {
	var kind store.OutboundKind
	switch served.Origin.Route {
	case message.ToChat:
		kind = store.Reply
	case message.ToReport:
		kind = store.Report
	default:
		return false, nil
	}
	answer := message.Answer(text)
	if answer.Silent() {
		return true, nil
	}
	origin, err := s.Store.ChatOrigin(ctx, served.ID)
	if err != nil {
		return true, err
	}
	post := chat.Post{Place: served.Origin.Place(), ReplyTo: origin.ChatID, Text: message.Report(served.From, answer.Reply)}
	return true, s.Store.EnqueuePost(ctx, time.Now(), store.OutboundPost{
		Kind:    kind,
		Persona: persona,
		Message: served.ID,
		Asker:   origin.Asker,
		Post:    post,
	})
}

// keepFile copies a post's file and returns the copy's path, since a script may delete its file before the chat
// can be reached.
func (s *Switchboard) keepFile(post store.OutboundPost) (string, error) {
	if post.File == "" {
		return "", nil
	}
	source, err := os.Open(post.File)
	if err != nil {
		return "", err
	}
	defer source.Close()
	path := filepath.Join(s.Home.Outgoing(), post.ID, filepath.Base(post.File))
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

// removeFileCopy removes the copy that keepFile made.
func removeFileCopy(post store.OutboundPost) {
	if post.File != "" {
		_ = os.Remove(post.File) // it is only a copy
		_ = os.Remove(filepath.Dir(post.File))
	}
}

// Flush prepares for a shutdown: it ends the progress messages for good, and returns when each bot that is connected
// has nothing left to post, show or remove, or when ctx ends.
func (s *Switchboard) Flush(ctx context.Context) {
	s.progress.close()
	live := func(persona string, at place.Place) bool {
		conn := s.connOf(persona, at.Service)
		return conn != nil && conn.wasConnected()
	}
	postDue := func(post store.OutboundPost) bool {
		conn := s.connOf(post.Persona, post.Place.Service)
		return conn != nil && conn.wasConnected() && conn.mannerOf(post) != afterQuietHours
	}
	reactionDue := func(m store.OpenChatMessage) bool { return m.Due != m.Shown && live(m.Persona, m.Place) }
	removalDue := func(post store.ProgressPost) bool { return live(post.Persona, post.Place) }
	for ctx.Err() == nil {
		pending, _ := s.Store.PendingPosts(ctx) // what cannot be read cannot be waited for
		open, _ := s.Store.OpenChatMessages(ctx)
		shown, _ := s.Store.ProgressPosts(ctx)
		if !slices.ContainsFunc(pending, postDue) && !slices.ContainsFunc(open, reactionDue) && !slices.ContainsFunc(shown, removalDue) {
			return
		}
		pause(ctx, resultInterval)
	}
}
