package command

import (
	"context"
	"errors"

	"pantheon/internal/switchboard/signin"
)

// SignIns is what !login works with.
type SignIns interface {
	HasServer(persona, server string) bool
	// SignIn returns when the sign-in has ended, with what to say of it.
	SignIn(ctx context.Context, request signin.Request) (string, error)
}

func (c *Commands) login(ctx context.Context, command Command) (string, error) {
	if command.Source.DirectTo == "" {
		return "", errors.New("`!login` works only in your direct messages with a bot, because anybody who sees its link could use it")
	}
	request := signin.Request{
		Persona: command.Persona(),
		Server:  command.Text,
		User:    command.User,
		Through: command.Source.DirectTo,
		Place:   command.Source.Place,
	}
	if request.Persona == "" {
		request.Persona = request.Through
	}
	// A server may have the same name as a persona.
	if request.Server == "" && c.SignIns.HasServer(request.Through, command.Named) {
		request.Persona = request.Through
		request.Server = command.Named
	}
	return c.SignIns.SignIn(ctx, request)
}
