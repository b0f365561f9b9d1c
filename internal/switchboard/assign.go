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
)

// OwnersPlace returns the direct messages of the first owner on the first of services that the persona is on.
func (s *Switchboard) OwnersPlace(ctx context.Context, p config.Persona, services ...place.Service) (place.Place, error) {
	for _, bot := range p.Bots {
		known, err := s.people(ctx, bot.Service)
		if err != nil {
			return place.Place{}, err
		}
		owner := cmp.Or(cmp.Or(known.owners...), bot.Contact)
		if owner != "" && !bot.Absent() && slices.Contains(services, bot.Service) {
			return place.Place{Service: bot.Service, Channel: owner}, nil
		}
	}
	return place.Place{}, nil
}

// assignPosts finds a bot and a place for each post that is meant for an owner and has none. A post that no bot
// can send is dropped, and stays in the history.
func (s *Switchboard) assignPosts(ctx context.Context) error {
	pending, err := s.Store.PendingPosts(ctx)
	for _, post := range pending {
		p, _ := s.config.Load().Persona(post.Persona) // a removed persona gives the zero value, which has no bot
		bot, _ := p.Bot(post.Place.Service)
		forOwner := post.Kind == store.Report || post.Kind == store.Ask || post.Place.Service == ""
		if !forOwner || !bot.Absent() || s.connOf(post.Persona, post.Place.Service) != nil {
			continue
		}
		if post.Place.Service != "" {
			post.Reason = fmt.Sprintf("%s has no %s bot", post.Persona, post.Place.Service.Title())
			s.Log.Warn("a post stays in the history", "persona", post.Persona, "why", post.Reason)
		} else {
			err = s.chooseBot(ctx, &post)
			if err != nil {
				return err
			}
		}
		if post.Reason != "" || post.Place.Service == "" {
			err = s.dropPost(ctx, post)
		} else {
			err = s.Store.Progress(ctx, time.Now(), post, place.Place{})
		}
		if err != nil {
			return err
		}
	}
	return err
}

// chooseBot sets the place of a post for an owner, and the persona whose bot sends it. A job's report goes only by
// its own persona's bot. Pantheon's own posts go by any bot, and by a healthy one if there is one.
func (s *Switchboard) chooseBot(ctx context.Context, post *store.OutboundPost) (err error) {
	current := s.config.Load()
	own, _ := current.Persona(post.Persona)
	if post.Kind == store.Report {
		post.Place, err = s.OwnersPlace(ctx, own, place.Services...)
		return err
	}
	for _, healthyOnly := range []bool{true, false} {
		for _, p := range append([]config.Persona{own}, current.Personas...) {
			for _, bot := range p.Bots {
				conn := s.connOf(p.Name, bot.Service)
				if conn == nil {
					continue
				}
				// The watchdog does not listen to a send-only bot, so it would miss a press of the request's buttons.
				if bot.SendOnly && post.Kind == store.Ask {
					continue
				}
				if healthyOnly && conn.unhealthy() {
					continue
				}
				post.Place, err = s.OwnersPlace(ctx, p, bot.Service)
				if err != nil || post.Place.Service != "" {
					post.Persona = p.Name
					return err
				}
			}
		}
	}
	return nil
}
