package main

import (
	"cmp"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

func (a *app) trailCommand() *cobra.Command {
	command := &cobra.Command{Use: "trail ITEM", Short: "List the threads that name a work item", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		trail, err := a.client().Trail(command.Context(), args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(trail)
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "LAST NAMED\tPLACE\tPRIVATE\tLINK")
		for _, mention := range trail {
			fmt.Fprintf(table, "%s\t%s\t%t\t%s\n", mention.At.Local().Format("2006-01-02 15:04"), mention.Place, mention.Private, cmp.Or(mention.Link, "-"))
		}
		return table.Flush()
	}
	return command
}
