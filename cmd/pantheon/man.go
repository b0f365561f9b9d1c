//go:build man

package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// The Markdown converter would slow the start of every hook, so only a packager's build has it.
func init() {
	packagingCommands = append(packagingCommands, &cobra.Command{
		Use: "man DIR", Short: "Write the man pages and the shell completions", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			root := command.Root()
			pages := filepath.Join(args[0], "man")
			completions := filepath.Join(args[0], "completions")
			root.DisableAutoGenTag = true
			return errors.Join(os.MkdirAll(pages, 0o755), os.MkdirAll(completions, 0o755),
				doc.GenManTree(root, &doc.GenManHeader{Source: "Pantheon", Manual: "Pantheon"}, pages),
				root.GenBashCompletionFileV2(filepath.Join(completions, "pantheon.bash"), true),
				root.GenZshCompletionFile(filepath.Join(completions, "_pantheon")),
				root.GenFishCompletionFile(filepath.Join(completions, "pantheon.fish"), true))
		},
	})
}
