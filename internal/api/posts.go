package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/message"
	"pantheon/internal/store"
	"pantheon/internal/switchboard"
)

// postLimit is how long a caller waits to hear that its post is out.
const postLimit = 20 * time.Second

func (s *Server) post(ctx context.Context, caller string, request control.Post) (control.Posted, error) {
	if err := permitOn(caller, PostToChat, request.As); err != nil {
		return control.Posted{}, err
	}
	post, err := s.preparePost(ctx, caller, request)
	if err != nil {
		return control.Posted{}, control.UsageError(err)
	}
	post, err = s.Switchboard.Post(ctx, post, postLimit)
	return control.Posted{ID: post.ID, Place: post.Place.String(), State: string(post.State), Reason: post.Reason}, err
}

// preparePost checks a request, and fills in what a persona may leave out: its name and the place of its turn.
func (s *Server) preparePost(ctx context.Context, caller string, request control.Post) (store.OutboundPost, error) {
	post := store.OutboundPost{
		Kind:    store.Requested,
		Persona: cmp.Or(request.As, caller),
		Post:    chat.Post{ID: launch.Digest([]byte(cmp.Or(request.Key, rand.Text()))), Text: request.Text, File: request.File},
	}
	if post.Persona == "" {
		return post, errors.New("say whose bot is to speak, with --as NAME")
	}
	p, err := s.Supervisor.LatestConfig().Persona(post.Persona)
	if err != nil {
		return post, err
	}
	if caller != "" {
		turn, err := s.turnOf(ctx, caller)
		if err != nil {
			return post, err
		}
		post.Message = turn.Served.ID
		request.Place = cmp.Or(request.Place, turn.Served.Origin.Place().String())
	}
	if post.Place, err = s.Switchboard.ResolvePlace(ctx, p, request.Place); err != nil {
		return post, err
	}
	if request.File == "" || request.Text != "" {
		if err := message.CheckText(request.Text); err != nil {
			return post, err
		}
	}
	if request.File == "" {
		return post, nil
	}
	return post, switchboard.CheckFile(s.Home, p, request.File, caller != "")
}
