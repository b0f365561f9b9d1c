package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/chat"
	"pantheon/internal/cli/table"
	"pantheon/internal/control"
	"pantheon/internal/usage"
)

const statusTimeout = 10 * time.Second

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Show each persona's state, work, queue and warnings", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		status, err := a.status(command.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(status)
		}
		zone := a.zone()
		printStatusText(status, usage.Groups(status.Personas, time.Now().In(zone)), zone)
		return nil
	}
	return command
}

func (a *app) status(ctx context.Context) (control.Status, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, statusTimeout, control.ErrNoAnswer)
	defer cancel()
	status, err := a.client().Status(ctx)
	if errors.Is(err, control.ErrUnreachable) {
		return a.statusFromFiles(ctx)
	}
	return status, err
}

func (a *app) printStatus(status control.Status, asJSON bool) error {
	if asJSON {
		return printJSON(status)
	}
	printStatusText(status, nil, a.zone())
	return nil
}

func printStatusText(status control.Status, subscriptions []usage.Group, zone *time.Location) {
	fmt.Printf("%s\n%s", stateTable(status.Personas), agentTable(status.Personas))
	printUsageNotes(status.Personas, subscriptions)
	var works, warnings []string
	for _, p := range status.Personas {
		if work := p.Work.String(); work != "" {
			works = append(works, fmt.Sprintf("%s: %s.", p.Name, stripControl(work)))
		}
		for _, bot := range p.Chats {
			if bot.Note != "" {
				warnings = append(warnings, fmt.Sprintf("%s on %s: %s", p.Name, bot.Service.Title(), bot.Note))
			}
		}
		for _, warning := range p.Warnings {
			line := fmt.Sprintf("Since %s: %s", shortTime(warning.Since, zone), strings.ReplaceAll(warning.Text, "\n", "\n    "))
			if !slices.Contains(warnings, line) {
				warnings = append(warnings, line)
			}
		}
	}
	if len(works) > 0 {
		fmt.Println("\n" + strings.Join(works, "\n"))
	}
	for _, line := range warnings {
		fmt.Println("\n" + stripControl(line))
	}
	if status.Watchdog.PID == 0 {
		fmt.Println("\nThe watchdog is not running. Start it with `pantheon up`.")
	}
}

func stateTable(personas []control.Persona) *table.Table {
	rows := table.New("PERSONA", "STATE", "PID", "QUEUED", "RESTARTS", "CONTEXT", "TURNS", "TOKENS")
	for _, p := range personas {
		pid := ""
		if p.PID != 0 {
			pid = strconv.Itoa(p.PID)
		}
		rows.Add(p.Name, string(p.State), pid, strconv.Itoa(p.Queued), strconv.Itoa(p.Restarts),
			p.Usage.ContextCell(), strconv.Itoa(p.Usage.Turns), control.Count(p.Usage.Tokens))
	}
	return rows
}

func agentTable(personas []control.Persona) *table.Table {
	rows := table.New("PERSONA", "BILLING", "VERSION", "DELIVERY", "CHATS", "HELD BY")
	for _, p := range personas {
		var bots []string
		for _, bot := range p.Chats {
			bots = append(bots, strings.TrimSuffix(fmt.Sprintf("%s:%s", bot.Service, bot.State), ":"+string(chat.Connected)))
		}
		holds := strings.Trim(fmt.Sprint(p.Holds), "[]")
		rows.Add(p.Name, p.Billing, p.AgentVersion, string(p.Delivery), strings.Join(bots, " "), holds)
	}
	return rows
}

// printUsageNotes prints what the table has no column for.
func printUsageNotes(personas []control.Persona, subscriptions []usage.Group) {
	var notes []string
	for _, group := range subscriptions {
		notes = append(notes, stripControl(group.String()))
	}
	if slices.ContainsFunc(personas, func(p control.Persona) bool { return p.Usage.ContextSource == control.ContextEstimated }) {
		notes = append(notes, "A context with ~ is an estimate from the transcript.")
	}
	if len(notes) > 0 {
		fmt.Println("\n" + strings.Join(notes, "\n"))
	}
}
