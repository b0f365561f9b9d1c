package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"pantheon/internal/cli/mcpserver"
	"pantheon/internal/control"
	"pantheon/internal/home"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve a persona's tools on standard input and output; each session starts this itself",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			name := os.Getenv(home.EnvPersona)
			if name == "" {
				return control.UsageError(errors.New("this is for the sessions that Pantheon starts, from which it takes the persona"))
			}
			return mcpserver.Tools{
				Client:  a.client(),
				Persona: name,
				Await: func(ctx context.Context, sent control.Receipt) (control.Receipt, error) {
					return a.await(ctx, sent.ID, 0)
				},
				Listed: func() {
					_ = a.home.Persona(name).ToolsListed().Write(os.Getenv(home.EnvLaunch)) // if this fails, the watchdog learns of the connection from the agent's log
				},
			}.Serve(command.Context(), version())
		},
	}
}
