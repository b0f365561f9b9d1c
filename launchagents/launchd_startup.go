package launchagents

import (
	"context"
	"os"
	"regexp"
)

// startTmux has nothing to do: under launchd the watchdog starts tmux.
func (launchd) startTmux(context.Context) error { return nil }

func (l launchd) startup(ctx context.Context) (Startup, error) {
	overrides, err := runWithEnv(ctx, os.Environ(), "launchctl", "print-disabled", l.domain)
	if err != nil {
		return Disabled, err
	}
	// Older versions of macOS print "true" for a disabled service.
	disabled := regexp.MustCompile(`"` + regexp.QuoteMeta(l.label) + `" => (disabled|true)`)
	if disabled.MatchString(overrides) {
		return Disabled, nil
	}
	return AtLogin, nil
}
