package switchboard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/command"
)

// lookupLimit bounds the search for names and context, without which a message is still delivered.
const lookupLimit = 10 * time.Second

// ingestion works out what follows from one message. Until its result is stored it can be done again.
type ingestion struct {
	store.Inbound
	sb      *Switchboard
	config  *config.Config
	service place.Service
	bot     chat.Bot // the bot that received the message
	people  people
	bots    []store.Bot
	owned   bool            // a persona owns the place; after a delegation, even a place without threads has an owner
	earlier []store.Derived // what earlier wordings of the message have led to
	fetched int             // counts the files, to number their folders
	result  store.Ingestion
	command *command.Command // to be carried out once the result is stored
	// afterCommit, if set, also runs once the result is stored.
	afterCommit func(context.Context)
}

// ingest routes one message, or a batch of them as one, and stores the result in a single commit.
func (s *Switchboard) ingest(ctx context.Context, batch []store.Inbound) error {
	in := ingestion{
		Inbound: joined(batch),
		sb:      s,
		config:  s.config.Load(),
		service: batch[0].Place.Service,
		result:  store.Ingestion{Inbound: batch},
	}
	err := in.load(ctx)
	if err != nil {
		return err
	}
	if conn := s.connOf(in.By, in.service); conn == nil {
		s.Log.Warn("dropped a message for a bot that is no longer configured", "persona", in.By, "place", in.Place)
	} else {
		in.bot = conn.bot
		if in.people.role(in.User) != "" {
			err = in.prepare(ctx)
		}
	}
	// A result that a shutdown has cut short must not be stored.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	err = s.Store.Ingest(ctx, time.Now(), in.result)
	if errors.Is(err, store.ErrRevised) {
		return nil // the new wording is ingested next
	}
	if err != nil {
		return err
	}
	if in.command != nil {
		s.running.Go(func() { in.execute(ctx) })
	}
	if in.afterCommit != nil {
		s.running.Go(func() { in.afterCommit(ctx) })
	}
	return nil
}

// joined returns a batch as one message, with the key and the id of its first.
func joined(batch []store.Inbound) store.Inbound {
	whole := batch[0]
	for _, next := range batch[1:] {
		whole.Inbound = whole.Join(next.Inbound)
		whole.Revision += next.Revision
		if next.Change != chat.Deleted {
			whole.Change = ""
		}
	}
	return whole
}

// load reads the service's owners, guests and bots.
func (in *ingestion) load(ctx context.Context) (err error) {
	in.people, err = in.sb.people(ctx, in.service)
	if err != nil {
		return err
	}
	in.bots, err = in.sb.Store.Bots(ctx, in.service)
	return err
}

// prepare fills in.result with what the message leads to: a command, or a queued message for each chosen persona.
func (in *ingestion) prepare(ctx context.Context) (err error) {
	if in.isRevision() {
		in.earlier, err = in.sb.Store.DerivedFrom(ctx, in.Batch)
		if err != nil {
			return err
		}
	}
	if in.Change == chat.Deleted {
		return in.cancelEarlier(ctx, "its sender deleted it", nil)
	}
	lookup, cancel := context.WithTimeout(ctx, lookupLimit)
	plain := in.bot.Read(lookup, in.Inbound.Inbound)
	cancel()
	if isStop, err := in.prepareStop(ctx, plain); isStop || err != nil {
		return err
	}
	if isCommand, err := in.prepareCommand(ctx, plain); isCommand || err != nil {
		return err
	}
	if isAnswer, err := in.prepareAnswer(ctx, plain); isAnswer || err != nil {
		return err
	}
	choice, err := in.choose(ctx, plain)
	if err != nil {
		return err
	}
	if in.isRevision() {
		choice.To, err = in.applyRevision(ctx, choice)
		if err != nil {
			return err
		}
	}
	if len(choice.To) == 0 && len(in.config.WorkItems(plain.Text)) == 0 {
		return nil
	}
	lookup, cancel = context.WithTimeout(ctx, lookupLimit)
	location := in.bot.Locate(lookup, in.Inbound.Inbound)
	cancel()
	scope := scopeOf(in.Inbound.Inbound, location)
	in.result.Mentions = in.sb.workItemMentions(plain.Text, in.Place, scope, location.Link)
	if len(choice.To) == 0 {
		return nil
	}
	if _, has := in.persona(choice.To[0]).Bot(in.service); !has || in.sb.connOf(choice.To[0], in.service) == nil {
		in.notify(in.By, fmt.Sprintf("%s has no %s bot, so it cannot answer here.", choice.To[0], in.service.Title()))
		return nil
	}
	return in.prepareMessages(ctx, choice, plain.Speaker, location, scope)
}

func (in *ingestion) persona(name string) config.Persona {
	p, _ := in.config.Persona(name) // a removed persona gives the zero value, which has no bot
	return p
}

// notify adds a notice to in.result, which a persona's bot posts in reply to the message.
func (in *ingestion) notify(persona, text string) {
	in.result.Notices = append(in.result.Notices, in.notice(persona, text))
}

func (in *ingestion) notice(persona, text string) store.OutboundPost {
	return store.OutboundPost{
		Kind:    store.Notice,
		Persona: persona,
		Post:    chat.Post{Place: in.Place, ReplyTo: in.ID, Text: message.Notice(text)},
	}
}

// personaOf returns the persona whose bot is that user, if any is.
func (in *ingestion) personaOf(user string) string {
	for _, bot := range in.bots {
		if _, has := in.persona(bot.Persona).Bot(in.service); has && bot.User == user && user != "" {
			return bot.Persona
		}
	}
	return ""
}
