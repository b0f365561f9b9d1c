package switchboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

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

// assignPosts finds a place for what is meant for an owner. What no bot can post is dropped, and stays in the history.
func (s *Switchboard) assignPosts(ctx context.Context) error {
	heads, err := s.Store.PendingPosts(ctx)
	for _, saying := range heads {
		p, _ := s.config.Load().Persona(saying.Persona) // one that is gone has no bot
		bot, _ := p.Bot(saying.Place.Service)
		forOwner := saying.Kind == store.Report || saying.Kind == store.Ask || saying.Place.Service == ""
		if !forOwner || !bot.Absent() || s.connOf(saying.Persona, saying.Place.Service) != nil {
			continue
		}
		if saying.Place.Service != "" {
			saying.Reason = fmt.Sprintf("%s has no %s bot", saying.Persona, saying.Place.Service.Title())
			s.Log.Warn("a post stays in the history", "persona", saying.Persona, "why", saying.Reason)
		} else if err = s.chooseBot(ctx, &saying); err != nil {
			return err
		}
		if saying.Reason != "" || saying.Place.Service == "" {
			saying.State = store.Dropped
			err = s.Store.EndPost(ctx, time.Now(), saying, store.PostResult{})
		} else {
			err = s.Store.Progress(ctx, time.Now(), saying, place.Place{})
		}
		if err != nil {
			return err
		}
	}
	return err
}

// chooseBot keeps a job's answer with its own persona. Pantheon's words go by any bot, and by one that works if there is one.
func (s *Switchboard) chooseBot(ctx context.Context, saying *store.OutboundPost) (err error) {
	current := s.config.Load()
	own, _ := current.Persona(saying.Persona)
	if saying.Kind == store.Report {
		saying.Place, err = s.OwnersPlace(ctx, own, place.Services...)
		return err
	}
	for _, choosy := range []bool{true, false} {
		for _, p := range append([]config.Persona{own}, current.Personas...) {
			for _, bot := range p.Bots {
				l := s.connOf(p.Name, bot.Service)
				// Nobody would hear a button on a bot that the watchdog does not listen to.
				if l == nil || bot.SendOnly && saying.Kind == store.Ask || choosy && (l.warns(warning.BadToken) || l.warns(warning.Unreachable) || l.warns(warning.CannotPost)) {
					continue
				}
				if saying.Place, err = s.OwnersPlace(ctx, p, bot.Service); err != nil || saying.Place.Service != "" {
					saying.Persona = p.Name
					return err
				}
			}
		}
	}
	return nil
}
