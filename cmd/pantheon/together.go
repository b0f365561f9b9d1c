package main

import (
	"cmp"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) delegateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "delegate NAME TASK|- --context TEXT", Short: "In a pane: hand the present request to another persona", Args: cobra.MinimumNArgs(2),
	}
	var request control.Delegation
	command.Flags().StringVar(&request.Context, "context", "", "the decisions so far, and why")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if request.Task, err = messageText(args[1:]); err != nil {
			return err
		}
		request.To, request.Context = args[0], unmark(request.Context)
		receipt, err := a.client().Delegate(command.Context(), request)
		return printText(receipt.Note, err)
	}
	return command
}

func (a *app) replyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reply TEXT|-", Short: "In a pane: answer the present message now", Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			text, err := messageText(args)
			if err != nil {
				return err
			}
			done, err := a.client().Reply(command.Context(), text)
			return printText(done.Note, err)
		},
	}
}

func (a *app) threadCommand() *cobra.Command {
	command := &cobra.Command{Use: "thread [PLACE] --as NAME", Short: "Read a chat thread through a persona's bot", Args: cobra.MaximumNArgs(1)}
	as := command.Flags().String("as", "", "the persona (in a pane: that one)")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		thread, err := a.client().Thread(command.Context(), control.ThreadRequest{Persona: *as, Place: cmp.Or(args...)})
		if err == nil && *asJSON {
			return printJSON(thread)
		}
		return printText(thread.Text, err)
	}
	return command
}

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

// printText prints a call's result, unless the call has failed.
func printText(text string, err error) error {
	if err == nil && text != "" {
		_, err = fmt.Println(stripControl(text))
	}
	return err
}
