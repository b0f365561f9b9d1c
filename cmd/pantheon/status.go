package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/chat"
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
		return printStatusTable(status, usage.Groups(status.Personas, time.Now().In(a.zone())))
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

func printStatus(status control.Status, asJSON bool) error {
	if asJSON {
		return printJSON(status)
	}
	return printStatusTable(status, nil)
}

func printStatusTable(status control.Status, subscriptions []usage.Group) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PERSONA\tSTATE\tPID\tQUEUED\tRESTARTS\tCONTEXT\tTURNS\tTOKENS\tBILLING\tVERSION\tDELIVERY\tCHATS\tHELD BY")
	var works, warnings []string
	for _, p := range status.Personas {
		pid := "-"
		if p.PID != 0 {
			pid = strconv.Itoa(p.PID)
		}
		if work := p.Work.String(); work != "" {
			works = append(works, fmt.Sprintf("%s: %s.", p.Name, stripControl(work)))
		}
		held := strings.Trim(fmt.Sprint(p.Holds), "[]")
		var bots []string
		for _, bot := range p.Chats {
			bots = append(bots, strings.TrimSuffix(fmt.Sprintf("%s:%s", bot.Service, bot.State), ":"+string(chat.Connected)))
			if bot.Note != "" {
				warnings = append(warnings, fmt.Sprintf("%s on %s: %s", p.Name, bot.Service.Title(), bot.Note))
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\n", p.Name, p.State, pid, p.Queued, p.Restarts,
			p.Usage.ContextCell(), p.Usage.Turns, control.Count(p.Usage.Tokens),
			cmp.Or(p.Billing, "-"), cmp.Or(stripControl(p.AgentVersion), "-"), cmp.Or(p.Delivery, "-"),
			cmp.Or(strings.Join(bots, ","), "-"), cmp.Or(held, "-"))
		for _, warning := range p.Warnings {
			line := fmt.Sprintf("Since %s: %s", warning.Since.Local().Format("Jan 2 15:04"), strings.ReplaceAll(warning.Text, "\n", "\n    "))
			if !slices.Contains(warnings, line) {
				warnings = append(warnings, line)
			}
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	printUsageNotes(status.Personas, subscriptions)
	if len(works) > 0 {
		fmt.Println("\n" + strings.Join(works, "\n"))
	}
	for _, line := range warnings {
		fmt.Println("\n" + stripControl(line))
	}
	if status.Watchdog.PID == 0 {
		fmt.Println("\nThe watchdog is not running. Start it with `pantheon up`.")
	}
	return nil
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
