package switchboard

import (
	"context"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/signin"
)

// people are those who may speak on a service.
type people struct{ owners, guests []string }

func (s *Switchboard) people(ctx context.Context, service place.Service) (people, error) {
	settings := s.config.Load().Chats[service]
	known := people{owners: slices.Clone(settings.Owners), guests: settings.Guests}
	paired, err := s.Store.Pairings(ctx)
	for _, pairing := range paired {
		if pairing.Service == service {
			known.owners = append(known.owners, pairing.User)
		}
	}
	return known, err
}

// role returns a user's role, which is empty for a stranger. While a service has no owner, its guests count as
// strangers.
func (p people) role(user string) message.Role {
	switch {
	case slices.Contains(p.owners, user):
		return message.Owner
	case slices.Contains(p.guests, user) && len(p.owners) > 0:
		return message.Guest
	}
	return ""
}

// receive stores an inbound message; every message comes in through it. It calls no chat service, because the service is
// waiting for the acknowledgement. A sign-in's addresses are redacted before the message is stored: only the sign-in
// that waits for a pasted address gets to see it.
func (s *Switchboard) receive(ctx context.Context, conn *botConn, raw chat.Inbound) error {
	inbound := store.Inbound{Inbound: signin.RedactMessage(raw).ReceivedBy(conn.persona), By: conn.persona}
	switch {
	case raw.Change == chat.Deleted:
		return s.keep(ctx, inbound) // a deletion adds no content, so its sender need not be checked
	case raw.Anonymous:
		return conn.explainAnonymity(ctx, inbound)
	case raw.FromBot || raw.User == "":
		return nil
	}
	if paired, err := s.pair(ctx, conn, inbound); paired || err != nil {
		return err
	}
	known, err := s.people(ctx, conn.service)
	if err != nil {
		return err
	}
	if raw.OpensChat {
		return conn.greet(ctx, inbound, known)
	}
	if known.role(raw.User) == "" {
		added, err := s.Store.Ignore(ctx, time.Now(), inbound)
		if added && raw.Direct {
			conn.log.Info("ignored a direct message from someone who is neither an owner nor a guest", "user", raw.User)
		}
		return err
	}
	if raw.Direct && known.role(raw.User) == message.Owner {
		if answer := s.Redirects.Take(signin.Owner{Service: conn.service, User: raw.User}, raw.Text); answer != "" {
			return conn.answerAndIgnore(ctx, inbound, answer)
		}
	}
	return s.keep(ctx, inbound)
}

func (s *Switchboard) keep(ctx context.Context, inbound store.Inbound) error {
	changed, err := s.Store.Receive(ctx, time.Now(), inbound)
	if changed {
		s.wake.notify()
	}
	return err
}

// scopeOf returns the privacy scope of the place where something was said.
func scopeOf(inbound chat.Inbound, location chat.Location) message.Scope {
	switch {
	case inbound.Direct:
		return message.PrivateScope(place.Place{Service: inbound.Place.Service, Channel: inbound.User}.String())
	case location.Public:
		return message.PublicScope
	}
	return message.PrivateScope(inbound.Place.WithoutThread().String())
}
