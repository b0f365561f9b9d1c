package main

import (
	"fmt"
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"pantheon/internal/api"
	"pantheon/internal/home"
	"pantheon/internal/upkeep/rearrange"
)

func (a *app) removeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a persona with its tokens, jobs and memory; its workspace stays",
		Args:  cobra.ExactArgs(1),
	}
	yes := command.Flags().BoolP("yes", "y", false, "do not ask")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := api.Permit(caller(), api.ChangePersona); err != nil {
			return err
		}
		change := home.Change{Persona: a.nameOf(args[0]), Remove: true}
		held, err := rearrange.Check(command.Context(), a.home, change)
		if err != nil {
			return err
		}
		a.describeRemoval(change.Persona, held)
		if !*yes {
			if err := confirm(command.Context(), "Remove "+change.Persona+"?", "removed"); err != nil {
				return err
			}
		}
		if err := a.makeChange(command.Context(), change); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s is removed.\n", change.Persona)
		return nil
	}
	return command
}

func (a *app) describeRemoval(name string, held rearrange.Holdings) {
	fmt.Fprintf(os.Stderr, "Removing %s deletes:\n", name)
	for _, item := range []struct {
		exists bool
		text   string
	}{
		{held.IsConfigured, "its table in pantheon.toml"},
		{len(held.Tokens) > 0, english.WordSeries(held.Tokens, "and") + " in secrets.env"},
		{held.Jobs > 0, english.Plural(held.Jobs, "job", "") + ", and the record of past runs"},
		{held.Episodes > 0, english.Plural(held.Episodes, "episode", "") + " of its memory"},
		{held.Notes > 0, english.Plural(held.Notes, "note", "")},
		{held.Rules > 0, english.Plural(held.Rules, "standing rule", "")},
		{held.HasFolder, "its inbox and all else in " + string(a.home.Persona(name))},
	} {
		if item.exists {
			fmt.Fprintln(os.Stderr, "- "+item.text)
		}
	}
	if held.OpenMessages > 0 {
		fmt.Fprintf(os.Stderr, "It ends %s, and tells the senders.\n", english.Plural(held.OpenMessages, "open message", ""))
	}
	fmt.Fprintln(os.Stderr, "Its workspace, its harness and the history of its messages stay.")
}
