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

	"pantheon/internal/control"
	"pantheon/internal/doctor"
	"pantheon/internal/selftest"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Say what is wrong, and how to mend it", Args: cobra.NoArgs}
	self := command.Flags().Bool("selftest", false, "try the installed agent against a scripted model instead; it costs no tokens")
	program := command.Flags().String("claude", "", "the program for --selftest (default: the first persona's)")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		checks := []control.Check{}
		report := func(more ...control.Check) {
			if checks = append(checks, more...); !*asJSON {
				printChecks(os.Stdout, more)
			}
		}
		if *self || *program != "" {
			err = a.selftest(command.Context(), *program, func(check control.Check) { report(check) })
		} else {
			var found []control.Check
			found, err = a.examine(command.Context())
			report(found...)
		}
		if err == nil && *asJSON {
			err = printJSON(checks)
		}
		if failed := slices.DeleteFunc(checks, func(check control.Check) bool { return check.OK }); err == nil && len(failed) > 0 {
			err = fmt.Errorf("checks failed: %d", len(failed))
		}
		return err
	}
	return command
}

func (a *app) examine(ctx context.Context) ([]control.Check, error) {
	checks, err := a.client().Doctor(ctx)
	if errors.Is(err, control.ErrUnreachable) {
		checks, err = doctor.Examine(ctx, a.home, control.Status{}), nil
	}
	if settings, bad := a.config(); bad == nil {
		doctor.CompareWithShell(ctx, a.home, settings, checks)
	}
	return checks, err
}

func (a *app) selftest(ctx context.Context, program string, report func(control.Check)) error {
	if program == "" {
		program = "claude"
		if settings, err := a.config(); err == nil {
			program = settings.Personas[0].Command
			if spec, _ := a.home.Persona(settings.Personas[0].Name).Spec().Read(); spec.Program != "" && !strings.Contains(program, "/") {
				program = spec.Program // as the watchdog's PATH finds it
			}
		}
	}
	self, claude, err := programs(program)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Trying %s in a throw-away home, with a scripted model. This takes about a minute.\n", claude)
	return selftest.Run(ctx, self, claude, report)
}

func printChecks(out io.Writer, checks []control.Check) {
	indent := func(text string) string { return strings.ReplaceAll(harmless(text), "\n", "\n      ") }
	for _, check := range checks {
		name := strings.TrimSpace(check.Persona + " " + check.Check)
		if check.OK {
			fmt.Fprintf(out, "ok    %s: %s\n", name, indent(check.Text))
		} else {
			fmt.Fprintf(out, "FAIL  %s: %s\n      Fix: %s\n", name, indent(check.Text), indent(check.Fix))
		}
	}
}
