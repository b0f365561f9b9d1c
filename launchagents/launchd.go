package launchagents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"howett.net/plist"

	"pantheon/internal/config"
)

type launchd struct{ label, path, domain string }

type launchAgent struct {
	Label                string
	ProgramArguments     []string
	EnvironmentVariables config.Variables
	RunAtLoad            bool
	KeepAlive            bool // unconditional, or a clean exit would not be revived
	AbandonProcessGroup  bool // tmux outlives the watchdog
	ProcessType          string
	ThrottleInterval     int
	SoftResourceLimits   struct{ NumberOfFiles int }
	StandardErrorPath    string
}

func newLaunchd(user, name string) launchd {
	label := "local." + name
	return launchd{
		label:  label,
		path:   filepath.Join(user, "Library", "LaunchAgents", label+".plist"),
		domain: fmt.Sprintf("gui/%d", os.Getuid()),
	}
}

func (l launchd) paths() []string { return []string{l.path} }

func (l launchd) target() string { return l.domain + "/" + l.label }

func (l launchd) render(job job) ([]File, error) {
	agent := launchAgent{
		Label:                l.label,
		ProgramArguments:     []string{job.binary, "watchdog"},
		EnvironmentVariables: job.env,
		RunAtLoad:            true,
		KeepAlive:            true,
		AbandonProcessGroup:  true,
		ThrottleInterval:     2,
		StandardErrorPath:    job.crashLog,
		ProcessType:          "Interactive", // any other type throttles the agents too
	}
	agent.SoftResourceLimits.NumberOfFiles = 8192
	content, err := plist.MarshalIndent(agent, plist.XMLFormat, "  ")
	return []File{{Path: l.path, Content: append(content, '\n')}}, err
}

func (launchd) program(content []byte) string {
	var agent struct{ ProgramArguments []string }
	_, _ = plist.Unmarshal(content, &agent) // a damaged file gives an empty name
	return cmp.Or(agent.ProgramArguments...)
}

func (l launchd) loaded(ctx context.Context) bool {
	return run(ctx, "launchctl", "print", l.target()) == nil
}

func (l launchd) enable(ctx context.Context) error {
	if err := run(ctx, "launchctl", "enable", l.target()); err != nil {
		return fmt.Errorf("%w: log in at the Mac's own screen, then try again", err)
	}
	return nil
}

// disable has nothing to do: `launchctl disable` would outlive the plist.
func (launchd) disable(context.Context) error { return nil }

func (l launchd) start(ctx context.Context) error {
	if l.loaded(ctx) {
		return run(ctx, "launchctl", "kickstart", l.target())
	}
	return run(ctx, "launchctl", "bootstrap", l.domain, l.path)
}

func (l launchd) stopWatchdog(ctx context.Context) error {
	if !l.loaded(ctx) {
		return nil
	}
	err := run(ctx, "launchctl", "bootout", l.target())
	// bootout may return, even with an error, before the job is gone.
	for start := time.Now(); l.loaded(ctx); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > commandTimeout {
			return errors.Join(fmt.Errorf("launchd still runs %s", l.label), err)
		}
	}
	return nil
}

// stopTmux has nothing to do: under launchd the watchdog starts tmux.
func (launchd) stopTmux(context.Context) error { return nil }
