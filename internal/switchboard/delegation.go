package switchboard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
		if err := s.addRequest(ctx, &m, served); err != nil {
			return store.Delegation{}, err
		}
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
	if err != nil {
		return delegation, err
	}
	// Direct messages without threads hold all that the person has ever told the delegating persona, which stays private.
	if conn := s.connOf(delegation.From.Name, thread.Service); conn != nil && (!origin.Direct || thread.Thread != "") {
		lookup, cancel := context.WithTimeout(ctx, lookupLimit)
		defer cancel()
		delegation.Context, err = conn.readThread(lookup, thread, "")
		if err != nil {
			return delegation, err
		}
	}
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
	return delegation, nil
}

// addRequest gives a delegation the request of the person who asked, with what they pointed at and the files of both.
func (s *Switchboard) addRequest(ctx context.Context, m *message.Message, served message.Message) (err error) {
	request := served
	for request.Delegated {
		if request, err = s.Store.Message(ctx, request.Parent); err != nil {
			return err
		}
	}
	if request.From.Role != message.Owner && request.From.Role != message.Guest {
		return nil
	}
	if request, err = s.Store.WithJoined(ctx, request); err != nil {
		return err
	}
	asker := fmt.Sprintf("%s (%s)", request.From.Name, request.From.Role)
	from, to := s.Home.Persona(request.To).Inbox(), s.Home.Persona(m.To).Inbox()
	m.Note = "delegated: your reply goes to the person who asked, " + asker
	m.Text += fmt.Sprintf("\n\n%s asked %s: %s", asker, request.To, indent(shorten(strings.ReplaceAll(request.Text, from, to), quoteBytes)))
	m.Quoted = strings.ReplaceAll(request.Quoted, from, to)
	keys, err := s.Store.ChatKeys(ctx, request.ID)
	for _, key := range keys {
		err = errors.Join(err, linkFiles(from, to, key))
	}
	return err
}

// linkFiles puts the files of a chat message from one inbox into another.
func linkFiles(from, to, key string) error {
	paths, _ := fs.Glob(os.DirFS(from), fileFolders(key)+"*/*") // the pattern is well formed
	for _, path := range paths {
		linked := filepath.Join(to, path)
		err := errors.Join(os.MkdirAll(filepath.Dir(linked), 0o700), os.Link(filepath.Join(from, path), linked))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
