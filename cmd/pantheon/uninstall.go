package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
	"pantheon/launchagents"
)

func (a *app) uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Stop everything and remove the login service; the home stays",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			err := a.downAll(command.Context())
			service, installed := launchagents.Installed(string(a.home))
			if !installed {
				fmt.Fprintln(os.Stderr, "No login service is installed.")
				return err
			}
			if control.IsUsageError(err) {
				return err
			}
			// The files are removed even if the service manager cannot be reached. Otherwise `up` would keep calling it.
			if err := errors.Join(err, service.Uninstall(command.Context())); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "The login service is removed.")
			return nil
		},
	}
}
