package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/control"
	"pantheon/internal/upkeep/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Say what is wrong, and how to mend it", Args: cobra.NoArgs}
	runSelftest := command.Flags().Bool("selftest", false, "try the installed agent against a scripted model instead; it costs no tokens")
	programFlags := map[string]*string{}
	for _, known := range agents.Abilities() {
		programFlags[known.Name] = command.Flags().String(known.Name, "", "run --selftest on this program as "+known.Name+" (default: each that a persona has)")
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		checks := []control.Check{}
		report := func(more ...control.Check) {
			checks = append(checks, more...)
			if !*asJSON {
				printChecks(os.Stdout, more)
			}
		}
		var targets []selftestTarget
		for _, known := range agents.Abilities() {
			if program := *programFlags[known.Name]; program != "" {
				targets = append(targets, selftestTarget{known.Name, program})
			}
		}
		if *runSelftest || targets != nil {
			err = a.selftest(command.Context(), targets, func(check control.Check) { report(check) })
		} else {
			var found []control.Check
			found, err = a.examine(command.Context())
			report(found...)
		}
		if err == nil && *asJSON {
			err = printJSON(checks)
		}
		if err != nil {
			return err
		}
		failed := slices.DeleteFunc(checks, func(check control.Check) bool { return check.OK })
		if len(failed) > 0 {
			return fmt.Errorf("checks failed: %d", len(failed))
		}
		return nil
	}
	return command
}

// examine runs the checks in the watchdog, or in this process if no watchdog runs.
func (a *app) examine(ctx context.Context) ([]control.Check, error) {
	checks, err := a.client().Doctor(ctx)
	if errors.Is(err, control.ErrUnreachable) {
		checks = doctor.Examine(ctx, a.home, control.Status{})
		err = nil
	}
	if settings, configErr := a.config(); configErr == nil {
		doctor.CompareWithShell(ctx, a.home, settings, checks)
	}
	return checks, err
}

func printChecks(out io.Writer, checks []control.Check) {
	indent := func(text string) string { return strings.ReplaceAll(stripControl(text), "\n", "\n      ") }
	for _, check := range checks {
		name := strings.TrimSpace(check.Persona + check.Agent + " " + check.Check)
		if check.Way != "" {
			name += fmt.Sprintf(" (%s)", check.Way)
		}
		switch {
		case check.Warning:
			fmt.Fprintf(out, "warn  %s: %s\n      Fix: %s\n", name, indent(check.Text), indent(check.Fix))
		case check.OK:
			fmt.Fprintf(out, "ok    %s: %s\n", name, indent(check.Text))
		default:
			fmt.Fprintf(out, "FAIL  %s: %s\n      Fix: %s\n", name, indent(check.Text), indent(check.Fix))
		}
	}
}
