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
	bot     chat.Bot // the bot that received the message
	people  people
	bots    []store.Bot
	owned   bool // a persona owns the place; after a delegation, even a place without threads has an owner
	result  store.Ingestion
	command *command.Command // to be carried out once the result is stored
}

// ingest routes one message, or the messages of one album as one, and stores the result in a single commit.
func (s *Switchboard) ingest(ctx context.Context, batch []store.Inbound) error {
	in := ingestion{
		Inbound: batch[0],
		sb:      s,
		config:  s.config.Load(),
		service: batch[0].Place.Service,
		result:  store.Ingestion{Inbound: batch},
	}
	for _, more := range batch[1:] {
		in.Text = strings.TrimSpace(in.Text + "\n" + more.Text)
		in.Files = slices.Concat(in.Files, more.Files)
		in.Mentions = slices.Concat(in.Mentions, more.Mentions)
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
	if err := s.Store.Ingest(ctx, time.Now(), in.result); err != nil {
		return err
	}
	if in.command != nil {
		s.running.Go(func() { in.execute(ctx) })
	}
	return nil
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
func (in *ingestion) prepare(ctx context.Context) error {
	lookup, cancel := context.WithTimeout(ctx, lookupLimit)
	plain := in.bot.Read(lookup, in.Inbound.Inbound)
	cancel()
	if isCommand, err := in.prepareCommand(ctx, plain); isCommand || err != nil {
		return err
	}
	choice, err := in.choose(ctx, plain)
	if err != nil {
		return err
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

// prepareMessages fetches the attachments, and adds a message to in.result for each chosen persona.
func (in *ingestion) prepareMessages(ctx context.Context, choice route.Choice, speaker string, location chat.Location, scope message.Scope) error {
	slow := time.AfterFunc(in.sb.Timing.Patience, func() { in.explainFiles(ctx, choice.Rule) })
	files := in.fetchFiles(ctx, choice.To)
	slow.Stop()
	lookup, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	for _, name := range choice.To {
		queued := store.ChatMessage{
			ChatID:    in.ID,
			Asker:     in.User,
			Overheard: choice.Rule == route.Overheard,
			Message: message.Message{
				ID:        message.NewID(),
				SourceKey: name + "@" + in.Key,
				To:        name,
				SentAt:    in.At,
				Note:      in.note(location),
				Scope:     scope,
				From:      message.Sender{Role: in.people.role(in.User), Name: cmp.Or(message.SafeName(speaker), in.User)},
				Origin:    message.Origin{Route: message.ToChat, Address: in.Place.String()},
				Text:      strings.TrimSpace(choice.Text + "\n" + files.describe(in.sb.Home.Persona(name))),
			},
		}
		queued.Cause = message.Cause{Serves: queued.ID, Chain: queued.ID}
		earlier, err := in.context(lookup, name)
		if err != nil {
			return err
		}
		queued.Context = earlier
		in.address(&queued)
		queued.Thread = queued.Origin.Address
		failures := files.failures()
		switch {
		case choice.Text == "" && len(failures) == len(files):
			queued.Refusal = cmp.Or(strings.Join(failures, "; "), "it has no text or file that can be passed on")
		case len(failures) > 0 && !queued.Overheard && name == choice.To[0]:
			in.notify(in.By, "Passed on in part: "+strings.Join(failures, "; ")+".")
		}
		in.result.Messages = append(in.result.Messages, queued)
	}
	return nil
}

// address decides where and how a message is answered, and who owns the thread.
func (in *ingestion) address(queued *store.ChatMessage) {
	other := queued.To != in.By
	if other && in.OwnID {
		queued.ChatID = ""
	}
	if conn := in.sb.connOf(queued.To, in.service); other && !queued.Overheard && conn != nil && conn.warns("token") {
		in.notify(in.By, queued.To+"'s bot cannot connect, so its answer may have to wait until an owner has mended its tokens.")
	}
	switch {
	case other && in.Direct:
		// No bot can post in another's direct messages.
		queued.ChatID = ""
		queued.Origin.Address = place.Place{Service: in.service, Channel: in.User}.String()
		in.notify(in.By, queued.To+" will answer in its own direct messages.")
	case queued.Overheard:
		queued.Note += " | said to nobody by name: answer " + message.Silence + " if it needs nothing from you"
	case in.Place.Thread != "" || in.owned:
		in.result.Owner = queued.To
	}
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

// explainFiles tells the sender that the message is waiting for its attachments.
func (in *ingestion) explainFiles(ctx context.Context, rule route.Rule) {
	if len(in.Files) == 0 || rule == route.Overheard {
		return
	}
	notice := in.notice(in.By, "This is waiting because its attachment is still being fetched or transcribed.")
	// A fixed id keeps the notice from being posted again after a restart.
	notice.ID = digest(in.Key)
	_ = in.sb.Store.EnqueuePost(ctx, time.Now(), notice) // the message goes on even without the notice
}

// note tells the persona where the message was written, for the header of its envelope.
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
