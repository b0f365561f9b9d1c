package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/approval"
	"pantheon/internal/control"
)

func (a *app) approvalsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "approvals",
		Short: "List the open requests, and what is always allowed",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		all, err := a.client().Approvals(command.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(all)
		}
		for _, request := range all.Requests {
			printRequest(request, a.zone())
		}
		for _, rule := range all.Rules {
			fmt.Printf("%s may always use %s\n", rule.Persona, stripControl(rule.Rule))
		}
		if len(all.Requests)+len(all.Rules) == 0 {
			fmt.Fprintln(os.Stderr, "No request is open, and nothing is always allowed.")
		}
		return nil
	}
	command.AddCommand(&cobra.Command{
		Use:   "rm NAME RULE",
		Short: "Have a persona ask again for what a rule allows",
		Args:  cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			return a.client().RemoveRule(command.Context(), control.Rule{Persona: args[0], Rule: args[1]})
		},
	})
	return command
}

func printRequest(request control.Request, zone *time.Location) {
	fmt.Printf("%s  %s %s, since %s\n", request.ID, request.Persona, stripControl(request.Summary()), request.Since.In(zone).Format("15:04"))
	for _, question := range request.Questions {
		var labels []string
		for _, option := range question.Options {
			labels = append(labels, option.Label)
		}
		fmt.Printf("%s (%s)\n", stripControl(question.Text), stripControl(strings.Join(labels, ", ")))
	}
	if !request.IsQuestion() {
		printDisplay(request.Request)
	}
	if request.Rule != "" {
		fmt.Println("--always allows", approval.Visible(request.Rule))
	}
	if request.WiderRule != "" {
		fmt.Println("--always-wider allows", approval.Visible(request.WiderRule))
	}
	fmt.Println()
}

func printDisplay(request approval.Request) {
	display := request.Shown()
	if request.Display != nil {
		fmt.Println(strings.TrimSpace("To " + display.Action + " " + approval.Visible(display.Target)))
	}
	if display.Claim != "" {
		fmt.Printf("In its words: %q\n", display.Claim)
	}
	for _, block := range display.Blocks {
		if block.Caption != "" {
			fmt.Println(block.Caption)
		}
		fmt.Println(approval.Fence(block.Text))
	}
}
