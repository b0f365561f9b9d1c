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
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/offline/selftest"
	"pantheon/internal/upkeep/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Say what is wrong, and how to mend it", Args: cobra.NoArgs}
	self := command.Flags().Bool("selftest", false, "try the installed agent against a scripted model instead; it costs no tokens")
	named := map[string]*string{}
	for _, known := range agents.Abilities() {
		named[known.Name] = command.Flags().String(known.Name, "", "run --selftest on this program as "+known.Name+" (default: each that a persona has)")
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		checks := []control.Check{}
		report := func(more ...control.Check) {
			if checks = append(checks, more...); !*asJSON {
				printChecks(os.Stdout, more)
			}
		}
		var subjects []subject
		for _, known := range agents.Abilities() {
			if program := *named[known.Name]; program != "" {
				subjects = append(subjects, subject{known.Name, program})
			}
		}
		if *self || subjects != nil {
			err = a.selftest(command.Context(), subjects, func(check control.Check) { report(check) })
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

// subject is a program to try, and the agent that it is.
type subject struct{ agent, program string }

func (a *app) configuredSubjects() (subjects []subject) {
	settings, err := a.config()
	if err != nil {
		return []subject{{config.DefaultAgent, config.DefaultAgent}}
	}
	for _, p := range settings.Personas {
		next := subject{p.Agent, p.Command}
		if spec, _ := a.home.Persona(p.Name).Spec().Read(); spec.Agent == p.Agent && !strings.Contains(p.Command, "/") {
			next.program = spec.Program // as the watchdog's PATH finds it
		}
		if !slices.ContainsFunc(subjects, func(other subject) bool { return other.agent == next.agent }) {
			subjects = append(subjects, next)
		}
	}
	return subjects
}

func (a *app) selftest(ctx context.Context, subjects []subject, report func(control.Check)) error {
	if subjects == nil {
		subjects = a.configuredSubjects()
	}
	for _, s := range subjects {
		kind, _ := agents.Named(s.agent) // it came from there
		self, program, err := programs(kind, s.program)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Trying %s in a throw-away home, with a scripted model. This takes about a minute.\n", program)
		if err := selftest.Run(ctx, self, kind, program, func(check control.Check) { check.Agent = s.agent; report(check) }); err != nil {
			return err
		}
	}
	return nil
}

func printChecks(out io.Writer, checks []control.Check) {
	indent := func(text string) string { return strings.ReplaceAll(stripControl(text), "\n", "\n      ") }
	for _, check := range checks {
		name := strings.TrimSpace(check.Persona + check.Agent + " " + check.Check)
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
