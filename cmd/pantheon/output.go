package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode"

	"pantheon/internal/cli/table"

	"github.com/spf13/cobra"
)

func jsonFlag(command *cobra.Command) *bool { return command.Flags().Bool("json", false, "print JSON") }

// limitFlag adds --limit, and returns a function that reads it. The default is a screenful for a table, and no limit with
// --json.
func limitFlag(command *cobra.Command, asJSON *bool) func() int {
	const screenful = 20
	limit := command.Flags().UintP("limit", "n", screenful, "only the latest so many; 0, and the default with --json, is all")
	return func() int {
		if *asJSON && !command.Flags().Changed("limit") {
			return 0
		}
		return int(*limit)
	}
}

func printTable(rows *table.Table) error {
	_, err := fmt.Print(rows)
	return err
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// stripControl removes control characters, so that text from someone else cannot send commands to the terminal.
func stripControl(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// printText prints a call's result, unless the call has failed.
func printText(text string, err error) error {
	if err == nil && text != "" {
		_, err = fmt.Println(stripControl(text))
	}
	return err
}
