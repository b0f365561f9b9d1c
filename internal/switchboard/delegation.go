package switchboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/exchange"
	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

var code = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")

// scopeOf returns the privacy scope of the place where something was said.
func scopeOf(heard chat.Inbound, location chat.Location) message.Scope {
	switch {
	case heard.Direct:
		return message.PrivateScope(place.Place{Service: heard.Place.Service, Channel: heard.User}.String())
	case location.Public:
		return message.PublicScope
	}
	return message.PrivateScope(heard.Place.WithoutThread().String())
}

// trail records a thread for each work item that a text names.
func (s *Switchboard) trail(text string, at place.Place, scope message.Scope, link string) (mentions []store.Mention) {
	for _, item := range s.config.Load().WorkItems(text) {
		mentions = append(mentions, store.Mention{Item: item, Place: at.String(), Scope: scope, Link: link})
	}
	return mentions
}

// Delegate hands the message that a persona serves to another, who answers its sender.
func (s *Switchboard) Delegate(ctx context.Context, from, to, task, background string, asker message.Cause) (message.ID, error) {
	m := message.Message{
		To: to, From: message.Sender{Role: message.Persona, Name: from}, Delegated: true, Note: "delegated: your reply goes to the person who asked",
		Text: task + "\n\nDecisions so far, and why:\n" + background,
	}
	return s.Exchange.HandOff(ctx, m, asker, func(m, served message.Message) (store.Delegation, error) {
		h := store.Delegation{ChatMessage: store.ChatMessage{Message: m}}
		switch served.Origin.Route {
		case message.ToChat:
			return s.handOverThread(ctx, h, served, task)
		case message.ToReport:
			h.Origin = served.Origin
		case message.Nowhere:
			return h, errors.New("nobody is waiting for this turn's answer, so there is nothing to hand over: send or ask instead")
		default:
			h.Cause.Serves = served.ID // its answer follows up on that
		}
		return h, nil
	})
}

func (s *Switchboard) handOverThread(ctx context.Context, h store.Delegation, served message.Message, task string) (store.Delegation, error) {
	var thread place.Place
	_ = thread.UnmarshalText([]byte(served.Origin.Address)) // it takes any text
	if s.connOf(h.To, thread.Service) == nil {
		return h, fmt.Errorf("%s has no %s bot to answer with: ask it, and give the answer yourself", h.To, thread.Service.Title())
	}
	asked, err := s.Store.ChatOrigin(ctx, served.ID)
	h.Origin, h.Asker, h.Direct, h.Owns = served.Origin, asked.Asker, asked.Direct, thread.String()
	where := ""
	if asked.Direct {
		where, h.Owns = ", who answers in its own direct messages", ""
		h.Origin.Address = place.Place{Service: thread.Service, Channel: asked.Asker}.String()
	}
	h.Thread, h.Note = h.Origin.Address, h.Note+", at "+h.Origin.Address
	h.Notices = []store.OutboundPost{{Kind: store.Notice, Persona: h.From.Name, Post: chat.Post{
		Place: thread, ReplyTo: asked.ChatID, Text: message.Notice(fmt.Sprintf("%s hands this to %s%s: %.500s", h.From.Name, h.To, where, task)),
	}}}
	return h, err
}

// afterPost passes a post on to each persona that it mentions, since a chat
// does not let bots hear each other, and returns the work items that it names.
func (l *botConn) afterPost(ctx context.Context, saying store.OutboundPost, posted chat.Posted) ([]store.Mention, error) {
	s, thread := l.sb, cmp.Or(posted.Thread, saying.Place)
	mentioned := l.mentioned(saying.Text)
	if !saying.Kind.IsPersonas() || len(mentioned) == 0 && len(s.trail(saying.Text, thread, message.PublicScope, "")) == 0 {
		return nil, nil
	}
	source, _ := s.Store.Message(ctx, saying.Message) // a script's post has none
	asked, err := s.Store.ChatOrigin(ctx, saying.Message)
	if err != nil {
		return nil, err
	}
	heard := chat.Inbound{Place: thread, ID: posted.ID, At: time.Now(), Follows: true, User: saying.Place.Channel}
	back := saying.Kind == store.Reply || strings.HasPrefix(source.Origin.Address+"/", saying.Place.WithoutThread().String()+"/")
	if heard.Direct = l.service.IsUser(heard.User); asked.Direct && back {
		heard.Direct, heard.User = true, asked.Asker
	}
	lookup, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	location := l.bot.Locate(lookup, heard)
	scope := scopeOf(heard, location)
	for _, name := range mentioned {
		if heard.Direct {
			break // no other bot can answer there
		}
		m := message.Message{
			SourceKey: name + "@said:" + saying.ID, To: name, From: message.Sender{Role: message.Persona, Name: l.persona},
			Text: saying.Text, Note: "mentions you at " + thread.String(),
		}
		_, err := s.Exchange.HandOff(ctx, m, source.Cause, func(m, _ message.Message) (store.Delegation, error) {
			m.Origin, m.Thread, m.Scope = message.Origin{Route: message.ToChat, Address: thread.String()}, thread.String(), scope
			return store.Delegation{ChatMessage: store.ChatMessage{Message: m, Asker: asked.Asker}}, nil
		})
		if err != nil && !errors.Is(err, exchange.ErrRefused) && !errors.Is(err, store.ErrQueueFull) {
			return nil, err
		}
	}
	return s.trail(saying.Text, thread, scope, location.Link), nil
}

// mentioned finds @name outside code, by a persona's name, its display name or its bot's.
func (l *botConn) mentioned(text string) (names []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	text = code.ReplaceAllString(text, " ")
	for _, p := range l.sb.config.Load().Personas {
		other := l.sb.connOf(p.Name, l.service)
		if other == nil || other == l {
			continue
		}
		other.mu.Lock()
		words := slices.DeleteFunc([]string{p.Name, p.DisplayName, other.identity.Name, other.identity.Handle}, func(word string) bool { return word == "" })
		other.mu.Unlock()
		for i, word := range words {
			words[i] = regexp.QuoteMeta(word)
		}
		if regexp.MustCompile(`(?i)(?:^|[^\w/.])@(?:` + strings.Join(words, "|") + `)(?:$|[^\w/-])`).MatchString(text) {
			names = append(names, p.Name)
		}
	}
	return names
}

// ReadThread returns what owners, guests and personas have said in a thread, as far as a persona's bot can see.
func (s *Switchboard) ReadThread(ctx context.Context, persona string, thread place.Place, access memory.Access) (string, error) {
	l := s.connOf(persona, thread.Service)
	if l == nil {
		return "", fmt.Errorf("%s has no %s bot", persona, thread.Service.Title())
	}
	heard := chat.Inbound{Place: thread, At: time.Now(), Follows: true}
	in := ingestion{Inbound: store.Inbound{Inbound: heard, By: persona, Seq: 1 << 62}, sb: s, config: s.config.Load(), service: thread.Service, bot: l.bot}
	if !access.Allows(scopeOf(heard, l.bot.Locate(ctx, heard))) {
		return "", fmt.Errorf("%s is private, and can be read only from there", thread)
	}
	if err := in.load(ctx); err != nil {
		return "", err
	}
	text, err := in.context(ctx, "")
	return cmp.Or(text, "Nothing has been said there that can be read."), err
}
