package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pantheon/internal/home"
)

// completeNames offers the personas wherever a command's usage begins with NAME or PERSONA, and for each flag that takes one.
func (a *app) completeNames(command *cobra.Command) {
	for _, child := range command.Commands() {
		a.completeNames(child)
	}
	for _, flag := range []string{"as", "to"} {
		_ = command.RegisterFlagCompletionFunc(flag, a.names) // most commands have no such flag
	}
	words := strings.Fields(command.Use)
	if len(words) < 2 || !slices.Contains([]string{"NAME", "PERSONA"}, strings.Trim(words[1], "[].")) || command.CommandPath() == "pantheon add" {
		return
	}
	command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 && !strings.Contains(words[1], "...") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.names(command, args, typed)
	}
}

func (a *app) names(_ *cobra.Command, given []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	a.home, _ = home.Find() // without one there is no configuration either
	if settings, err := a.config(); err == nil {
		for _, p := range settings.Personas {
			if strings.HasPrefix(p.Name, typed) && !slices.Contains(given, p.Name) {
				names = append(names, cobra.CompletionWithDesc(p.Name, p.Description))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
