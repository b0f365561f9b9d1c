package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
	"pantheon/launchagents"
)

func (a *app) installCommand() *cobra.Command {
	command := &cobra.Command{Use: "install", Short: "Start the watchdog now and at each login", Args: cobra.NoArgs}
	printOnly := command.Flags().Bool("print", false, "print the service's files, and install nothing")
	manager := command.Flags().String("for", "", "launchd or systemd (default: this system's)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		service, err := launchagents.New(*manager, string(a.home))
		if err != nil {
			return control.UsageError(err)
		}
		binary, err := a.binary()
		if err != nil {
			return err
		}
		if !*printOnly {
			return a.install(command.Context(), service, binary)
		}
		files, err := service.Files(binary)
		for _, file := range files {
			if len(files) > 1 {
				fmt.Printf("# %s\n", file.Path)
			}
			fmt.Print(string(file.Content))
		}
		return err
	}
	return command
}

func (a *app) install(ctx context.Context, service launchagents.Service, binary string) error {
	if _, err := a.config(); err != nil {
		return err
	}
	files, err := service.Install(ctx, binary)
	if err != nil {
		return err
	}
	for _, file := range files {
		fmt.Fprintln(os.Stderr, "Wrote", file.Path)
	}
	// The service's watchdog takes over from one that runs, and adopts its panes.
	if err := a.restartWatchdog(ctx); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "The watchdog runs under "+service.Manager+" now, and starts at each login.")
	if startup, _ := service.Startup(ctx); startup == launchagents.WhileLoggedIn {
		fmt.Fprintln(os.Stderr, "To start it at boot and keep it after logout, run `loginctl enable-linger`.")
	}
	// A service can lack what a shell has, such as an unlocked keychain.
	checks, err := a.examine(ctx)
	if err != nil {
		return err
	}
	checks = slices.DeleteFunc(checks, func(check control.Check) bool {
		return check.OK || !slices.Contains([]string{"login", "agent", "folder"}, check.Check)
	})
	printChecks(os.Stderr, checks)
	if len(checks) > 0 {
		return errors.New("the service is installed, but its personas cannot work yet; `pantheon doctor` checks again")
	}
	return nil
}
