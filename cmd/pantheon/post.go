package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
	"pantheon/internal/store"
)

func (a *app) postCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "post --as NAME PLACE [TEXT|-]",
		Short: "Speak in a chat under a persona's own bot",
		Args:  cobra.MinimumNArgs(1),
		Long: "Speak in a chat under a persona's own bot.\n\nPLACE is slack:C0123 or telegram:12345, with any thread or topic after a slash.\n" +
			"A bare slack or telegram is the first owner's direct messages. TEXT is Markdown; - reads it from standard input.",
	}
	post := control.Post{Key: rand.Text()}
	command.Flags().StringVar(&post.As, "as", "", "the persona (in a pane: that one)")
	command.Flags().StringVar(&post.File, "file", "", "a file to post after the text")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		post.Place = args[0]
		if post.File == "" || strings.Join(args[1:], "") != "" {
			post.Text, err = messageText(args[1:])
		}
		if err == nil && post.File != "" {
			post.File, err = filepath.Abs(post.File)
		}
		if err != nil {
			return err
		}
		posted, err := callWithRetry(command.Context(), a, post, a.client().Post)
		if err == nil && *asJSON {
			err = printJSON(posted)
		}
		if err != nil {
			return err
		}
		switch {
		case posted.State == string(store.Pending):
			fmt.Fprintln(os.Stderr, "It is not posted yet, but stored, and goes out when the chat can be reached. `pantheon status` says what is wrong.")
		case posted.State != string(store.Posted):
			return fmt.Errorf("not posted to %s: %s", posted.Place, stripControl(posted.Reason))
		}
		return nil
	}
	return command
}
