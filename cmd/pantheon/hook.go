package main

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/cli/hook"
	"pantheon/internal/home"
	"pantheon/internal/persona"
)

// hookTimeout is the longest that a frozen watchdog can delay a hook. It exceeds the interlock's limit, because a
// healthy watchdog may delay its answer for that long on purpose.
const hookTimeout = persona.InterlockLimit + time.Second

// hookCommand must never exit with status 2, which an agent takes for a refusal.
func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "hook AGENT",
		Short:  "Record an agent's hook event from standard input",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			name := os.Getenv(home.EnvPersona)
			launch := os.Getenv(home.EnvLaunch)
			if name == "" || launch == "" {
				return errors.New("this is for the agents that Pantheon starts")
			}
			program, err := agents.Named(args[0])
			if err != nil {
				return err
			}
			began := time.Now()
			payload, err := io.ReadAll(os.Stdin)
			if err != nil {
				return err
			}
			result, err := hook.Handle(program, a.home.Persona(name), launch, payload, began)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(command.Context(), hookTimeout)
			defer cancel()
			_ = a.client().Hook(ctx, result.Unspooled) // the event is in the spool for the next watchdog
			if result.Request != "" {
				decision := hook.AwaitDecision(command.Context(), a.home.Persona(name), result.Request)
				result.Answer = program.AnswerRequest(payload, decision)
			}
			_, err = os.Stdout.Write(result.Answer)
			return err
		},
	}
}
