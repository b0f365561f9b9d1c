package switchboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/message"
	"pantheon/internal/place"
	"pantheon/internal/store"
)

const resultInterval = 20 * time.Millisecond

// Post stores a saying, with a copy of its file, and returns it when it has
// ended or after patience. One whose id is known is not stored again.
func (s *Switchboard) Post(ctx context.Context, saying store.Saying, patience time.Duration) (store.Saying, error) {
	s.awaited.Store(saying.ID, true)
	defer s.awaited.Delete(saying.ID)
	if _, err := s.Store.Saying(ctx, saying.ID); errors.Is(err, store.ErrNotFound) {
		if saying.File, err = s.keepFile(saying); err != nil {
			return saying, err
		}
		if err := s.Store.Say(ctx, time.Now(), saying); err != nil {
			return saying, err
		}
		s.Changed(saying.Persona)
	}
	for began := time.Now(); ; pause(ctx, resultInterval) {
		stored, err := s.Store.Saying(ctx, saying.ID)
		if err = cmp.Or(err, ctx.Err()); err != nil || stored.State != store.Unsaid || time.Since(began) > patience {
			return stored, err
		}
	}
}

// keepFile makes a copy, since a script may delete its file before the chat can be reached.
func (s *Switchboard) keepFile(saying store.Saying) (string, error) {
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

func discard(saying store.Saying) {
	if saying.File != "" {
		_ = os.Remove(saying.File) // it is only a copy
		_ = os.Remove(filepath.Dir(saying.File))
	}
}

// OwnersPlace returns the direct messages of the first owner on the first of services that the persona is on.
func (s *Switchboard) OwnersPlace(ctx context.Context, p config.Persona, services ...place.Service) (place.Place, error) {
	for _, bot := range p.Bots {
		known, err := s.people(ctx, bot.Service)
		if err != nil {
			return place.Place{}, err
		}
		if owner := cmp.Or(cmp.Or(known.owners...), bot.Contact); owner != "" && !bot.Absent() && slices.Contains(services, bot.Service) {
			return place.Place{Service: bot.Service, Channel: owner}, nil
		}
	}
	return place.Place{}, nil
}

// placeReports gives a job's answer its default place. One that no bot can post stays in the history.
func (s *Switchboard) placeReports(ctx context.Context) error {
	heads, err := s.Store.Unsaid(ctx)
	for _, report := range heads {
		if report.Kind != store.Report || s.line(report.Persona, report.Place.Service) != nil {
			continue
		}
		p, _ := s.config.Load().Persona(report.Persona) // one that is gone has no bot
		if bot, has := p.Bot(report.Place.Service); has && !bot.Absent() {
			continue // its line is about to start
		}
		if report.Place.Service != "" {
			report.Reason = fmt.Sprintf("%s has no %s bot", report.Persona, report.Place.Service.Title())
			s.Log.Warn("a job's answer stays in the history", "persona", report.Persona, "why", report.Reason)
		} else if report.Place, err = s.OwnersPlace(ctx, p, place.Services...); err != nil {
			return err
		}
		if report.Reason != "" || report.Place.Service == "" {
			report.State = store.Dropped
			err = s.Store.EndSaying(ctx, time.Now(), report, store.Ending{})
		} else {
			err = s.Store.Progress(ctx, time.Now(), report, place.Place{})
		}
		if err != nil {
			return err
		}
		s.Changed(report.Persona)
		s.wake.ring()
	}
	return err
}

// Flush returns when each bot that is connected has nothing left to post or show, or when ctx ends.
func (s *Switchboard) Flush(ctx context.Context) {
	live := func(persona string, at place.Place) bool {
		l := s.line(persona, at.Service)
		return l != nil && l.wasConnected()
	}
	for ; ctx.Err() == nil; pause(ctx, resultInterval) {
		heads, _ := s.Store.Unsaid(ctx) // what cannot be read cannot be waited for
		open, _ := s.Store.OpenQuestions(ctx)
		if !slices.ContainsFunc(heads, func(saying store.Saying) bool { return live(saying.Persona, saying.Place) }) &&
			!slices.ContainsFunc(open, func(q store.OpenQuestion) bool { return q.Due != q.Shown && live(q.Persona, q.Place) }) {
			return
		}
	}
}
