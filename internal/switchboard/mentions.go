package switchboard

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/exchange"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// markdownCode matches Markdown's code blocks and code spans.
var markdownCode = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")

// workItemMentions returns a record of the thread for each work item that a text names.
func (s *Switchboard) workItemMentions(text string, at place.Place, scope message.Scope, link string) (mentions []store.Mention) {
	for _, item := range s.config.Load().WorkItems(text) {
		mentions = append(mentions, store.Mention{Item: item, Place: at.String(), Scope: scope, Link: link})
	}
	return mentions
}

// afterPost passes a persona's post on to each persona that it mentions, since bots do not get each other's messages
// through the chat. It returns the work items that the post names.
func (conn *botConn) afterPost(ctx context.Context, post store.OutboundPost, posted chat.Posted) ([]store.Mention, error) {
	s := conn.sb
	thread := cmp.Or(posted.Thread, post.Place)
	mentioned := conn.mentioned(post.Text)
	if !post.Kind.IsPersonas() {
		return nil, nil
	}
	if len(mentioned) == 0 && len(s.workItemMentions(post.Text, thread, message.PublicScope, "")) == 0 {
		return nil, nil
	}
	source, _ := s.Store.Message(ctx, post.Message) // a script's post answers no message
	origin, err := s.Store.ChatOrigin(ctx, post.Message)
	if err != nil {
		return nil, err
	}
	inbound := chat.Inbound{Place: thread, ID: posted.ID, At: time.Now(), Follows: true, User: post.Place.Channel}
	postedAtOrigin := post.Kind == store.Reply || strings.HasPrefix(source.Origin.Address+"/", post.Place.WithoutThread().String()+"/")
	inbound.Direct = conn.service.IsUser(inbound.User)
	if origin.Direct && postedAtOrigin {
		inbound.Direct = true
		inbound.User = origin.Asker
	}
	lookup, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	location := conn.bot.Locate(lookup, inbound)
	scope := scopeOf(inbound, location)
	for _, name := range mentioned {
		if inbound.Direct {
			break // no other bot can answer there
		}
		m := message.Message{
			SourceKey: name + "@said:" + post.ID,
			To:        name,
			From:      message.Sender{Role: message.Persona, Name: conn.persona},
			Text:      post.Text,
			Note:      "mentions you at " + thread.String(),
		}
		_, err := s.Exchange.HandOff(ctx, m, source.Cause, func(m, _ message.Message) (store.Delegation, error) {
			m.Origin = message.Origin{Route: message.ToChat, Address: thread.String()}
			m.Thread = thread.String()
			m.Scope = scope
			return store.Delegation{ChatMessage: store.ChatMessage{Message: m, Asker: origin.Asker}}, nil
		})
		if err != nil && !errors.Is(err, exchange.ErrRefused) && !errors.Is(err, store.ErrQueueFull) {
			return nil, err
		}
	}
	return s.workItemMentions(post.Text, thread, scope, location.Link), nil
}

// mentioned returns the other personas that a text mentions outside code, by @ and a persona's name, its display
// name or its bot's name.
func (conn *botConn) mentioned(text string) (names []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	text = markdownCode.ReplaceAllString(text, " ")
	for _, p := range conn.sb.config.Load().Personas {
		other := conn.sb.connOf(p.Name, conn.service)
		if other == nil || other == conn {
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
