package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pantheon/internal/home"
)

// completeNames registers the completion of persona names for a command and its subcommands: for a first argument that is a
// persona, and for the flags that take one.
func (a *app) completeNames(command *cobra.Command) {
	for _, child := range command.Commands() {
		a.completeNames(child)
	}
	for _, flag := range []string{"as", "to"} {
		_ = command.RegisterFlagCompletionFunc(flag, a.matchingPersonas) // most commands have no such flag
	}
	words := strings.Fields(command.Use)
	if len(words) < 2 || !isPersonaPlaceholder(words[1]) || command.CommandPath() == "pantheon add" {
		return
	}
	command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 && !strings.Contains(words[1], "...") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.matchingPersonas(command, args, typed)
	}
}

func isPersonaPlaceholder(word string) bool {
	return slices.Contains([]string{"NAME", "PERSONA", "OLD"}, strings.Trim(word, "[]."))
}

// matchingPersonas returns the personas whose names start with typed, except those that are given already.
func (a *app) matchingPersonas(_ *cobra.Command, given []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	a.home, _ = home.Find() // without a home, loading the configuration fails below
	if settings, err := a.config(); err == nil {
		for _, p := range settings.Personas {
			if strings.HasPrefix(p.Name, typed) && !slices.Contains(given, p.Name) {
				names = append(names, cobra.CompletionWithDesc(p.Name, p.Description))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
