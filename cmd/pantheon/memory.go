package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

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
	command := &cobra.Command{Use: "search NAME WORDS...", Short: "Find a persona's episodes, the best first", Args: cobra.MinimumNArgs(2)}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		query := strings.Join(args[1:], " ")
		episodes, err := a.client().Recall(command.Context(), control.Recall{Persona: args[0], Query: query})
		if err == nil && *asJSON {
			return printJSON(episodes)
		}
		for _, episode := range episodes {
			fmt.Printf("%d  %s\n", episode.ID, stripControl(episode.Line(query, time.Local)))
		}
		return err
	}
	return command
}

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export NAME", Short: "Print a persona's episodes as JSON Lines", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := api.Permit(caller(), api.ExportMemory); err != nil {
				return err
			}
			if err := a.everKnown(args[0]); err != nil {
				return err
			}
			db, err := store.OpenReadOnly(command.Context(), a.home.Database())
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			} else if err != nil {
				return err
			}
			defer db.Close()
			const page = 500
			lines := json.NewEncoder(os.Stdout)
			lines.SetEscapeHTML(false)
			for after := int64(0); ; {
				episodes, err := db.Episodes(command.Context(), args[0], after, page)
				for i := 0; err == nil && i < len(episodes); i++ {
					after, err = episodes[i].ID, lines.Encode(episodes[i])
				}
				if err != nil || len(episodes) < page {
					return err
				}
			}
		},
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
		if *all == (len(request.IDs) > 0) {
			return control.UsageError(errors.New("give either ids or --all"))
		}
		if err := a.everKnown(args[0]); err != nil {
			return err
		}
		done, err := a.client().Forget(command.Context(), request)
		return printText(done.Note, err)
	}
	return command
}

func (a *app) noteCommand() *cobra.Command {
	command := &cobra.Command{Use: "note NAME [TEXT]", Short: "Print or replace a persona's note for a channel", Args: cobra.RangeArgs(1, 2)}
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
