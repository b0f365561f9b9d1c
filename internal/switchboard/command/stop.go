package command

import (
	"context"

	"pantheon/internal/message/place"
)

// stop ends a persona's turn. It says nothing if the stopped message's own notice appears in the same place, so that
// the place gets one post.
func (c *Commands) stop(ctx context.Context, command Command) (string, error) {
	if err := command.checkOnlyPersona(); err != nil {
		return "", err
	}
	name := command.Persona()
	stopped, err := c.Personas.InterruptFromChat(ctx, name, command.By)
	switch {
	case err != nil:
		return "", err
	case !stopped.WasRunning:
		return name + " has no running turn. `!cancel` takes back your waiting messages.", nil
	case command.Source.shows(name, stopped.ToldIn):
		return "", nil
	}
	return "Stopped " + name + "'s turn.", nil
}

// shows reports whether somebody at the source sees what a persona's bot posts in a place.
func (s Source) shows(persona string, at place.Place) bool {
	switch {
	case at.Channel == "":
		return false
	case s.DirectTo == "":
		return at == s.Place
	case s.DirectTo != persona:
		return false // a service may give a person's direct messages with every bot the same id
	}
	return at == s.Place || s.BeginsThread && at.WithoutThread() == s.Place.WithoutThread()
}
