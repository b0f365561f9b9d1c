package switchboard

import (
	"context"
	"errors"
	"fmt"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// Delegate hands the message that a persona serves to another, who answers its sender.
func (s *Switchboard) Delegate(ctx context.Context, from, to, task, background string, asker message.Cause) (message.ID, error) {
	m := message.Message{
		To:        to,
		From:      message.Sender{Role: message.Persona, Name: from},
		Delegated: true,
		Note:      "delegated: your reply goes to the person who asked",
		Text:      task + "\n\nDecisions so far, and why:\n" + background,
	}
	return s.Exchange.HandOff(ctx, m, asker, func(m, served message.Message) (store.Delegation, error) {
		delegation := store.Delegation{ChatMessage: store.ChatMessage{Message: m}}
		switch served.Origin.Route {
		case message.ToChat:
			return s.delegateThread(ctx, delegation, served, task)
		case message.ToReport:
			delegation.Origin = served.Origin
		case message.Nowhere:
			return delegation, errors.New("nobody is waiting for this turn's answer, so there is nothing to hand over: send or ask instead")
		default:
			delegation.Cause.Serves = served.ID // the delegate's answer follows up on the served message
		}
		return delegation, nil
	})
}

// delegateThread completes the delegation of a chat message: where the delegate answers, which thread it now owns,
// and the notice that tells the asker.
func (s *Switchboard) delegateThread(ctx context.Context, delegation store.Delegation, served message.Message, task string) (store.Delegation, error) {
	var thread place.Place
	_ = thread.UnmarshalText([]byte(served.Origin.Address)) // it takes any text
	if s.connOf(delegation.To, thread.Service) == nil {
		return delegation, fmt.Errorf("%s has no %s bot to answer with: ask it, and give the answer yourself", delegation.To, thread.Service.Title())
	}
	origin, err := s.Store.ChatOrigin(ctx, served.ID)
	delegation.Origin = served.Origin
	delegation.Asker = origin.Asker
	delegation.Direct = origin.Direct
	delegation.Owns = thread.String()
	where := ""
	if origin.Direct {
		where = ", who answers in its own direct messages"
		delegation.Owns = ""
		delegation.Origin.Address = place.Place{Service: thread.Service, Channel: origin.Asker}.String()
	}
	delegation.Thread = delegation.Origin.Address
	delegation.Note += ", at " + delegation.Origin.Address
	delegation.Notices = []store.OutboundPost{{
		Kind:    store.Notice,
		Persona: delegation.From.Name,
		Post: chat.Post{
			Place:   thread,
			ReplyTo: origin.ChatID,
			Text:    message.Notice(fmt.Sprintf("%s hands this to %s%s: %.500s", delegation.From.Name, delegation.To, where, task)),
		},
	}}
	return delegation, err
}
