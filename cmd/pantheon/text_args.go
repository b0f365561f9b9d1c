package main

import (
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"unicode"

	"pantheon/internal/control"
	"pantheon/internal/message"
)

// protectText keeps a message such as "- first item" from being read as a flag.
func protectText(args []string) []string {
	if len(args) == 0 || !slices.Contains([]string{"send", "jobs", "post", "delegate", "reply", "memory"}, args[0]) {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(name, "-") && strings.ContainsFunc(name, unicode.IsSpace) {
			args[i] = textMarker + arg
		}
	}
	return args
}

// unmark removes the marker that protectText added.
func unmark(text string) string { return strings.ReplaceAll(text, textMarker, "") }

// messageText joins the arguments into a message's text, or reads standard input if the text is "-".
func messageText(words []string) (string, error) {
	text := unmark(strings.Join(words, " "))
	if text == "-" {
		signal.Reset() // Ctrl+C must end a wait for input
		data, err := io.ReadAll(io.LimitReader(os.Stdin, message.MaxBytes+1))
		if err != nil {
			return "", err
		}
		text = string(data)
	}
	if err := message.CheckText(text); err != nil {
		return "", control.UsageError(err)
	}
	return text, nil
}
