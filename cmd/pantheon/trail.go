package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"pantheon/internal/cli/table"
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
		zone := a.zone()
		rows := table.New("LAST NAMED", "PLACE", "PRIVATE")
		for _, mention := range trail {
			rows.Add(shortTime(mention.At, zone), mention.Place, strconv.FormatBool(mention.Private))
			rows.Note(mention.Link)
		}
		return printTable(rows)
	}
	return command
}
