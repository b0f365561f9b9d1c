package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/agent"
	"pantheon/internal/api"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/persona"
)

func (a *app) loginCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "login NAME SERVER",
		Short: "Sign a persona in to an MCP server, without a restart",
		Args:  cobra.ExactArgs(2),
	}
	noBrowser := command.Flags().Bool("no-browser", false, "print the address, and take the one that it leads back to (over SSH)")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		name := args[0]
		server := args[1]
		if err := api.Permit(caller(), api.SignIn); err != nil {
			return err
		}
		settings, _, err := a.resolvePersonas([]string{name})
		if err != nil {
			return err
		}
		p, _ := settings.Persona(name)
		signIn, err := launch.NewSignIn(a.home, p, server, a.serverState(ctx, name, server) != "")
		if err != nil {
			return control.UsageError(err)
		}
		if err := signIn.Run(ctx, !*noBrowser); err != nil {
			return err
		}
		return a.awaitServer(ctx, name, server)
	}
	return command
}

// serverState returns the state of an MCP server in a persona's session. It is empty if no session has that server.
func (a *app) serverState(ctx context.Context, name, server string) agent.ServerState {
	tools, _ := a.client().Tools(ctx) // without a watchdog, no session is known
	for _, tool := range tools {
		if tool.Persona == name && tool.Server == server && tool.Source != "" {
			return tool.State
		}
	}
	return ""
}

// hasOtherHold reports whether the persona has a hold other than the one for a missing required server.
func hasOtherHold(status control.Status, name string) bool {
	i := slices.IndexFunc(status.Personas, func(p control.Persona) bool { return p.Name == name })
	if i < 0 {
		return false
	}
	return slices.ContainsFunc(status.Personas[i].Holds, func(hold persona.Hold) bool { return hold != persona.HoldRequired })
}

// awaitServer waits until the persona's session has connected to the server after a sign-in.
func (a *app) awaitServer(ctx context.Context, name, server string) error {
	const limit = 45 * time.Second
	if a.serverState(ctx, name, server) == "" {
		fmt.Fprintf(os.Stderr, "Signed in. %s has %s from its next start.\n", name, server)
		return nil
	}
	if _, err := a.client().Command(ctx, name, control.Up); err != nil {
		return err
	}
	for began := time.Now(); a.serverState(ctx, name, server) != agent.Connected; {
		if time.Since(began) > limit {
			status, err := a.status(ctx)
			if hasOtherHold(status, name) {
				fmt.Fprintf(os.Stderr, "Signed in. %s connects to %s as soon as it is idle.\n", name, server)
				return nil
			}
			return errors.Join(err, fmt.Errorf("signed in, but %s has not connected to %s: see `pantheon doctor`", name, server))
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	fmt.Fprintf(os.Stderr, "%s is connected to %s.\n", name, server)
	return nil
}
