package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"pantheon/internal/control"
	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/supervisor"
	"pantheon/internal/switchboard"
)

// foundEpisodes is how many episodes a search returns.
const foundEpisodes = 10

// turnToReadIn returns whose memory a caller reads, and the turn whose access applies.
// A person names the persona, and may read every scope.
func (s *Server) turnToReadIn(ctx context.Context, caller, named string) (name string, turn supervisor.Turn, err error) {
	if caller == "" && named == "" {
		return "", turn, control.UsageError(errors.New("name a persona, with --as NAME if the command has that flag"))
	}
	if caller == "" {
		_, err = s.Supervisor.Persona(named)
		return named, supervisor.Turn{Access: memory.FullAccess()}, err
	}
	if err := permitOn(caller, UseMemory, named); err != nil {
		return "", turn, err
	}
	turn, err = s.turnOf(ctx, caller)
	return caller, turn, err
}

// checkMemoryIsOn refuses a persona whose memory is off. A person may still read what it has kept.
func (s *Server) checkMemoryIsOn(caller string) error {
	if caller == "" {
		return nil
	}
	if p, _ := s.Supervisor.Config().Persona(caller); !p.Memory {
		return control.UsageError(errors.New("this persona's memory is switched off"))
	}
	return nil
}

func (s *Server) recall(ctx context.Context, caller string, request control.Recall) ([]memory.Episode, error) {
	name, turn, err := s.turnToReadIn(ctx, caller, request.Persona)
	if err != nil {
		return nil, err
	}
	if err := s.checkMemoryIsOn(caller); err != nil {
		return nil, err
	}
	found, err := s.Store.Search(ctx, store.Search{Persona: name, Text: request.Query, Limit: foundEpisodes, Access: turn.Access})
	return append([]memory.Episode{}, found...), err
}

func (s *Server) forget(ctx context.Context, _ string, request control.Forget) (control.Done, error) {
	count, err := s.Store.Forget(ctx, request.Persona, request.IDs)
	if err == nil && count < len(request.IDs) {
		err = fmt.Errorf("%s had only %d of those episodes, which are forgotten now", request.Persona, count)
	}
	return control.Done{Note: fmt.Sprintf("%s has forgotten %d episodes.", request.Persona, count)}, err
}

// note reads a channel's note, or replaces it. A persona's channel is always that of its turn.
func (s *Server) note(ctx context.Context, caller string, request control.Note) (control.Text, error) {
	name, turn, err := s.turnToReadIn(ctx, caller, request.Persona)
	if err != nil {
		return control.Text{}, err
	}
	if err := s.checkMemoryIsOn(caller); err != nil {
		return control.Text{}, err
	}
	if turn.Served.Scope == message.UnknownScope {
		return control.Text{}, control.UsageError(fmt.Errorf("no note can be used, because %w", message.ErrUnknownScope))
	}
	channel := memory.NoteChannel(turn.Served)
	if caller == "" {
		channel = cmp.Or(request.Channel, message.OwnerScope.String())
	}
	if request.Text == nil {
		text, err := s.Store.Note(ctx, s.Now(), name, channel, "")
		return control.Text{Text: text}, err
	}
	text := *request.Text
	if utf8.RuneCountInString(text) > memory.MaxNote {
		return control.Text{}, control.UsageError(fmt.Errorf("a note may have %d characters: shorten it", memory.MaxNote))
	}
	return control.Text{Text: text}, s.Store.SetNote(ctx, s.Now(), name, channel, text)
}

// trail lists the threads that name a work item.
func (s *Server) trail(ctx context.Context, caller string, item control.Text) ([]control.Mention, error) {
	if s.Supervisor.Config().WorkItem == nil {
		return nil, control.UsageError(fmt.Errorf("set work_item_pattern in %s first, such as 'HAN-[0-9]+'", s.Home.Config()))
	}
	access := memory.FullAccess()
	if caller != "" {
		turn, err := s.turnOf(ctx, caller)
		if err != nil {
			return nil, err
		}
		access = turn.Access
	}
	trail, err := s.Store.Trail(ctx, strings.ToUpper(item.Text))
	visible := []control.Mention{}
	for _, mention := range trail {
		if access.Allows(mention.Scope) {
			visible = append(visible, control.Mention{Place: mention.Place, Link: mention.Link, Private: mention.Scope != message.PublicScope, At: mention.At})
		}
	}
	return visible, err
}

// thread reads a thread in a chat. If the request names no place, it reads the thread of the message that the caller is answering.
func (s *Server) thread(ctx context.Context, caller string, request control.ThreadRequest) (control.Text, error) {
	name, turn, err := s.turnToReadIn(ctx, caller, request.Persona)
	if err != nil {
		return control.Text{}, err
	}
	current := turn.Served.Origin.Place()
	thread := current
	if request.Place != "" || current.Service == "" {
		if thread, err = place.ParseThread(request.Place); err != nil {
			return control.Text{}, control.UsageError(err)
		}
	}
	reading := switchboard.Reading{Persona: name, Thread: thread, Access: turn.Access.ForThread(thread, current)}
	if role := turn.Served.From.Role; role == message.Owner || role == message.Guest {
		whole, err := s.Store.WithJoined(ctx, turn.Served)
		if err != nil {
			return control.Text{}, err
		}
		reading.PersonsWords = whole.Text
	}
	if caller == "" {
		reading.PersonsWords = request.Place
	}
	text, err := s.Switchboard.ReadThread(ctx, reading)
	return control.Text{Text: text}, err
}
