package switchboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/switchboard/route"
)

// lookupLimit bounds the search for names and context, without which a message is still delivered.
const lookupLimit = 10 * time.Second

// ingestion works out what follows from one message. Until its result is stored it can be done again.
type ingestion struct {
	store.Inbound
	sb      *Switchboard
	config  *config.Config
	service place.Service
	bot     chat.Bot // the one that heard it
	people  people
	bots    []store.Bot
	owned   bool // its place has an owner, as even one without threads has after a delegation
	result  store.Ingestion
	command *command.Command // to be carried out once the result is stored
}

func (s *Switchboard) ingest(ctx context.Context, batch []store.Inbound) error {
	in := ingestion{Inbound: batch[0], sb: s, config: s.config.Load(), service: batch[0].Place.Service, result: store.Ingestion{Heard: batch}}
	for _, more := range batch[1:] {
		in.Text = strings.TrimSpace(in.Text + "\n" + more.Text)
		in.Files, in.Mentions = slices.Concat(in.Files, more.Files), slices.Concat(in.Mentions, more.Mentions)
	}
	err := in.load(ctx)
	if err != nil {
		return err
	}
	if l := s.connOf(in.By, in.service); l == nil {
		s.Log.Warn("dropped a message for a bot that is no longer configured", "persona", in.By, "place", in.Place)
	} else if in.bot = l.bot; in.people.role(in.User) != "" {
		err = in.prepare(ctx)
	}
	// What a shutdown has cut short is not a result.
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if err := s.Store.Ingest(ctx, time.Now(), in.result); err != nil {
		return err
	}
	if in.command != nil {
		s.running.Go(func() { in.execute(ctx) })
	}
	return nil
}

func (in *ingestion) load(ctx context.Context) (err error) {
	if in.people, err = in.sb.people(ctx, in.service); err == nil {
		in.bots, err = in.sb.Store.Bots(ctx, in.service)
	}
	return err
}

func (in *ingestion) prepare(ctx context.Context) error {
	lookup, cancel := context.WithTimeout(ctx, lookupLimit)
	reading := in.bot.Read(lookup, in.Inbound.Inbound)
	cancel()
	if isCommand, err := in.prepareCommand(ctx, reading); isCommand || err != nil {
		return err
	}
	choice, err := in.choose(ctx, reading)
	if err != nil || len(choice.To) == 0 && len(in.config.WorkItems(reading.Text)) == 0 {
		return err
	}
	lookup, cancel = context.WithTimeout(ctx, lookupLimit)
	location := in.bot.Locate(lookup, in.Inbound.Inbound)
	cancel()
	scope := scopeOf(in.Inbound.Inbound, location)
	if in.result.Mentions = in.sb.trail(reading.Text, in.Place, scope, location.Link); len(choice.To) == 0 {
		return nil
	}
	if _, has := in.persona(choice.To[0]).Bot(in.service); !has || in.sb.connOf(choice.To[0], in.service) == nil {
		in.notify(in.By, fmt.Sprintf("%s has no %s bot, so it cannot answer here.", choice.To[0], in.service.Title()))
		return nil
	}
	slow := time.AfterFunc(in.sb.Timing.Patience, func() { in.explainFiles(ctx, choice.Rule) })
	files := in.fetchFiles(ctx, choice.To)
	slow.Stop()
	lookup, cancel = context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	for _, name := range choice.To {
		q := store.ChatMessage{ChatID: in.ID, Asker: in.User, Overheard: choice.Rule == route.Overheard, Message: message.Message{
			ID: message.NewID(), SourceKey: name + "@" + in.Key, To: name, SentAt: in.At, Note: in.note(location), Scope: scope,
			From:   message.Sender{Role: in.people.role(in.User), Name: cmp.Or(message.SafeName(reading.Speaker), in.User)},
			Origin: message.Origin{Route: message.ToChat, Address: in.Place.String()},
			Text:   strings.TrimSpace(choice.Text + "\n" + files.describe(in.sb.Home.Persona(name))),
		}}
		q.Cause = message.Cause{Serves: q.ID, Chain: q.ID}
		if q.Context, err = in.context(lookup, name); err != nil {
			return err
		}
		in.address(&q)
		q.Thread = q.Origin.Address
		switch failures := files.failures(); {
		case choice.Text == "" && len(failures) == len(files):
			q.Refusal = cmp.Or(strings.Join(failures, "; "), "it has no text or file that can be passed on")
		case len(failures) > 0 && !q.Overheard && name == choice.To[0]:
			in.notify(in.By, "Passed on in part: "+strings.Join(failures, "; ")+".")
		}
		in.result.Questions = append(in.result.Questions, q)
	}
	return nil
}

// address settles where and how a question is answered, and who owns the thread.
func (in *ingestion) address(q *store.ChatMessage) {
	other := q.To != in.By
	if other && in.OwnID {
		q.ChatID = ""
	}
	if l := in.sb.connOf(q.To, in.service); other && !q.Overheard && l != nil && l.warns("token") {
		in.notify(in.By, q.To+"'s bot cannot connect, so its answer may have to wait until an owner has mended its tokens.")
	}
	switch {
	case other && in.Direct:
		// No bot can post in another's direct messages.
		q.ChatID, q.Origin.Address = "", place.Place{Service: in.service, Channel: in.User}.String()
		in.notify(in.By, q.To+" will answer in its own direct messages.")
	case q.Overheard:
		q.Note += " | said to nobody by name: answer " + message.Silence + " if it needs nothing from you"
	case in.Place.Thread != "" || in.owned:
		in.result.Owner = q.To
	}
}

func (in *ingestion) persona(name string) config.Persona {
	p, _ := in.config.Persona(name) // one that is gone has no bot
	return p
}

func (in *ingestion) notify(persona, text string) {
	in.result.Notices = append(in.result.Notices, store.OutboundPost{
		Kind: store.Notice, Persona: persona, Post: chat.Post{Place: in.Place, ReplyTo: in.ID, Text: message.Notice(text)},
	})
}

func (in *ingestion) explainFiles(ctx context.Context, rule route.Rule) {
	if len(in.Files) == 0 || rule == route.Overheard {
		return
	}
	// Its id keeps it from being said again after a restart. Without the notice the message still goes on.
	_ = in.sb.Store.EnqueuePost(ctx, time.Now(), store.OutboundPost{Kind: store.Notice, Persona: in.By, Post: chat.Post{
		ID: digest(in.Key), Place: in.Place, ReplyTo: in.ID, Text: message.Notice("This is waiting because its attachment is still being fetched or transcribed."),
	}})
}

func (in *ingestion) note(location chat.Location) string {
	if in.Direct {
		location.Name = "direct message"
	}
	parts := []string{strings.TrimSpace(in.service.Title() + " " + message.SafeName(location.Name)), in.Place.String(), location.Link}
	return strings.TrimSuffix(strings.Join(parts, ", "), ", ")
}

// personaOf returns the persona whose bot is that user, if any is.
func (in *ingestion) personaOf(user string) string {
	for _, bot := range in.bots {
		if _, has := in.persona(bot.Persona).Bot(in.service); has && bot.User == user {
			return bot.Persona
		}
	}
	return ""
}
