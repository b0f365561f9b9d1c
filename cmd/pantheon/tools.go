package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/cli/table"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/launch"
)

func (a *app) toolsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tools",
		Short: "Show which persona has which MCP server, beside your own configuration",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		tools, err := a.client().Tools(command.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(tools)
		}
		settings, err := a.config()
		if err != nil {
			return err
		}
		return printTools(settings, tools)
	}
	command.AddCommand(a.loginCommand())
	return command
}

func printTools(settings *config.Config, tools []control.Tool) error {
	const userColumn = ""
	type cells map[string]string // by persona
	rows := map[string]cells{}
	set := func(server, persona, text string) {
		if rows[server] == nil {
			rows[server] = cells{}
		}
		rows[server][persona] = text
	}
	for _, p := range settings.Personas {
		program, _ := agents.Named(p.Agent) // the configuration has checked it
		for _, server := range program.UsersServers(p.Workspace, launch.InheritedEnv(program.Traits().Inherits)) {
			set(server.Name, userColumn, string(server.Source))
			if server.NeedsSignIn {
				rows[server.Name][userColumn] += ", " + string(agent.NeedsAuth)
			}
		}
	}
	for _, tool := range tools {
		text := string(tool.State)
		if tool.Source == agent.FromPersona {
			text += ", own"
		} else if rows[tool.Server][userColumn] == "" {
			set(tool.Server, userColumn, string(tool.Source)) // the server comes from the account, or from a plugin that no file lists
		}
		if tool.Required {
			text += ", required"
		}
		set(tool.Server, tool.Persona, text)
	}
	const personasInTable = 3
	var tables []string
	for personas := range slices.Chunk(settings.Names(), personasInTable) {
		part := table.New(append([]string{"SERVER", "YOU"}, personas...)...)
		for _, server := range slices.Sorted(maps.Keys(rows)) {
			line := []string{server, rows[server][userColumn]}
			for _, persona := range personas {
				line = append(line, rows[server][persona])
			}
			part.Add(line...)
		}
		tables = append(tables, part.String())
	}
	_, err := fmt.Print(strings.Join(tables, "\n"))
	return err
}
