// Package doctor finds what is wrong with a home, as the calling process sees it, and says how to fix it.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
)

// findings collects the results of the checks, for one persona or for the home.
type findings struct {
	persona string
	checks  []control.Check
	logins  *logins // shared by all personas
}

func (f *findings) pass(check, text string) {
	f.checks = append(f.checks, control.Check{Check: check, Persona: f.persona, OK: true, Text: text})
}

func (f *findings) warn(check, text, fix string) {
	f.checks = append(f.checks, control.Check{Check: check, Persona: f.persona, OK: true, Warning: true, Text: text, Fix: fix})
}

func (f *findings) fail(check, text, fix string) {
	f.checks = append(f.checks, control.Check{Check: check, Persona: f.persona, Text: text, Fix: fix})
}

// failLaunch reports something that a launch needs and does not have.
func (f *findings) failLaunch(check string, err error, h home.Home) {
	problem, remedy := launch.Explain(err, h)
	f.fail(check, problem, remedy)
}

// Examine runs every check. If no watchdog runs, status.Watchdog.PID is 0.
func Examine(ctx context.Context, h home.Home, status control.Status) []control.Check {
	var f findings
	f.checkService(ctx, h, status.Watchdog.PID)
	f.checkTmux(ctx, h)
	f.checkMode(string(h), 0o700)
	f.checkMode(h.Secrets(), 0o600)
	settings, err := config.Load(h.Config(), h.Secrets(), agents.Abilities())
	if err != nil {
		f.fail("config", err.Error(), "Correct the file, and run this again for the personas' checks.")
		return f.checks
	}
	f.pass("config", h.Config()+" is good, and no two personas share a token or a state directory")

	if launch.OnMac() {
		f.checkSleep(ctx, settings.KeepAwake)
	}

	var known logins
	if server := tmuxOf(h); server.Running(ctx) {
		known.tmux = &server
	}
	known.trustRecentAnswers(h, settings, status)
	perPersona := make([]findings, len(settings.Personas))
	var examining sync.WaitGroup
	for i, p := range settings.Personas {
		var live control.Persona
		if at := slices.IndexFunc(status.Personas, func(s control.Persona) bool { return s.Name == p.Name }); at >= 0 {
			live = status.Personas[at]
		}
		perPersona[i] = findings{persona: p.Name, logins: &known}
		examining.Go(func() {
			perPersona[i].examine(ctx, h, p, live)
			perPersona[i].checkGuests(settings, p)
		})
	}
	examining.Wait()
	for _, one := range perPersona {
		f.checks = append(f.checks, one.checks...)
	}
	return f.checks
}

func (f *findings) checkMode(path string, widest fs.FileMode) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	switch {
	case err != nil:
		f.fail("modes", err.Error(), "Make it yours, and readable.")
	case info.Mode().Perm()&^widest&0o077 != 0:
		f.fail("modes", fmt.Sprintf("%s has mode %04o, so other users may read it", path, info.Mode().Perm()), fmt.Sprintf("chmod %o '%s'", widest, path))
	default:
		f.pass("modes", path+" is private")
	}
}
