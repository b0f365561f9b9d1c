package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pantheon/internal/api"
	"pantheon/internal/control"
	"pantheon/internal/store"
)

func (a *app) memoryCommand() *cobra.Command {
	command := &cobra.Command{Use: "memory", Short: "Search, export or erase what a persona remembers", Args: cobra.NoArgs}
	command.RunE = func(*cobra.Command, []string) error {
		return control.UsageError(errors.New("say what to do: search, export, forget or note"))
	}
	command.AddCommand(a.searchCommand(), a.exportCommand(), a.forgetCommand(), a.noteCommand())
	return command
}

func (a *app) searchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "search NAME WORDS...",
		Short: "Find a persona's episodes, the best first",
		Args:  cobra.MinimumNArgs(2),
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		query := strings.Join(args[1:], " ")
		episodes, err := a.client().Recall(command.Context(), control.Recall{Persona: args[0], Query: query})
		if err == nil && *asJSON {
			return printJSON(episodes)
		}
		zone := a.zone()
		for _, episode := range episodes {
			fmt.Printf("%d  %s\n", episode.ID, stripControl(episode.Line(query, zone)))
		}
		return err
	}
	return command
}

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export NAME",
		Short: "Print a persona's episodes as JSON Lines",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := api.Permit(caller(), api.ExportMemory); err != nil {
				return err
			}
			if err := a.checkKnownPersona(args[0]); err != nil {
				return err
			}
			db, err := store.OpenReadOnly(command.Context(), a.home.Database())
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			} else if err != nil {
				return err
			}
			defer db.Close()
			return exportEpisodes(command.Context(), db, args[0])
		},
	}
}

// exportEpisodes prints a persona's episodes as JSON Lines, reading one page at a time.
func exportEpisodes(ctx context.Context, db *store.Store, persona string) error {
	const pageSize = 500
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	var lastID int64
	for {
		episodes, err := db.Episodes(ctx, persona, lastID, pageSize)
		if err != nil {
			return err
		}
		for _, episode := range episodes {
			if err := encoder.Encode(episode); err != nil {
				return err
			}
			lastID = episode.ID
		}
		if len(episodes) < pageSize {
			return nil
		}
	}
}

func (a *app) forgetCommand() *cobra.Command {
	command := &cobra.Command{Use: "forget NAME ID...|--all", Short: "Erase episodes", Args: cobra.MinimumNArgs(1)}
	all := command.Flags().Bool("all", false, "every episode and note")
	command.RunE = func(command *cobra.Command, args []string) error {
		request := control.Forget{Persona: args[0]}
		for _, word := range args[1:] {
			id, err := strconv.ParseInt(word, 10, 64)
			if err != nil {
				return control.UsageError(fmt.Errorf("%q is no episode's id: `pantheon memory search` gives them", word))
			}
			request.IDs = append(request.IDs, id)
		}
		hasIDs := len(request.IDs) > 0
		if *all == hasIDs {
			return control.UsageError(errors.New("give either ids or --all"))
		}
		if err := a.checkKnownPersona(args[0]); err != nil {
			return err
		}
		done, err := a.client().Forget(command.Context(), request)
		return printText(done.Note, err)
	}
	return command
}

func (a *app) noteCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "note NAME [TEXT]",
		Short: "Print or replace a persona's note for a channel",
		Args:  cobra.RangeArgs(1, 2),
	}
	channel := command.Flags().String("channel", "", "such as slack:C0123, or slack:U0123 for direct messages (default: the terminal and jobs)")
	command.RunE = func(command *cobra.Command, args []string) error {
		request := control.Note{Persona: args[0], Channel: *channel}
		if len(args) > 1 {
			request.Text = new(unmark(args[1]))
		}
		note, err := a.client().Note(command.Context(), request)
		return printText(note.Text, err)
	}
	return command
}
