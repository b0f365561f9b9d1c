package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/persona"
)

const (
	// readyLimit is how long a command waits for a persona to finish starting.
	readyLimit = 2 * time.Minute
	readyPoll  = 250 * time.Millisecond
)

// restart waits until the persona has started again, and says that this is done, or else what is in the way.
// what ends the sentence that gives the persona's state.
func (c *Commands) restart(ctx context.Context, command Command, verb control.Verb, what string) (string, error) {
	note, err := c.controlPersona(ctx, command, verb)
	if err != nil {
		return "", err
	}
	name := command.Persona()
	state := c.awaitStarted(ctx, name)
	if state == persona.StatusIdle || state == persona.StatusBusy {
		return strings.TrimSpace(fmt.Sprintf("%s %s is %s, %s. Done.", note, name, state, what)), nil
	}
	status, err := c.status(ctx, name)
	return strings.TrimSpace(fmt.Sprintf("%s %s was restarted, but is not ready.\n%s", note, name, status)), err
}

// awaitStarted returns the persona's state once that is no longer "starting", or after readyLimit.
func (c *Commands) awaitStarted(ctx context.Context, name string) persona.Status {
	began := time.Now()
	for {
		state := c.state(ctx, name)
		if state != persona.StatusStarting || time.Since(began) >= readyLimit || ctx.Err() != nil {
			return state
		}
		time.Sleep(readyPoll)
	}
}

func (c *Commands) state(ctx context.Context, name string) persona.Status {
	status, _ := c.Reports.Status(ctx) // the report that follows has any error
	if i := slices.IndexFunc(status.Personas, func(p control.Persona) bool { return p.Name == name }); i >= 0 {
		return status.Personas[i].State
	}
	return ""
}
