package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pantheon/internal/home"
	"pantheon/internal/tmux"
	"pantheon/launchagents"
	"pantheon/watchdog"
)

const watchdogWait = 20 * time.Second

func (a *app) watchdogCommand() *cobra.Command {
	command := &cobra.Command{Use: "watchdog", Short: "Run the daemon in the foreground", Args: cobra.NoArgs}
	managed := command.Flags().Bool("managed-tmux", false, "leave it to a service to start the tmux server")
	restart := command.Flags().Bool("restart", false, "replace the running watchdog with one in the background, as after an upgrade; no agent restarts")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *restart {
			if running, _ := a.home.Watchdog().Read(); !running.Alive() {
				fmt.Fprintln(os.Stderr, "No watchdog is running. `pantheon up` starts one.")
				return nil
			}
			err := a.restartWatchdog(command.Context())
			if err == nil {
				fmt.Fprintln(os.Stderr, "A new watchdog has adopted the sessions.")
			}
			return err
		}
		binary, err := a.binary()
		if err != nil {
			return err
		}
		options := watchdog.Options{Home: string(a.home), Binary: binary, ManagedTmux: *managed}
		if term.IsTerminal(int(os.Stderr.Fd())) {
			options.Console = os.Stderr
		}
		return watchdog.Run(command.Context(), options)
	}
	return command
}

// restartWatchdog replaces the watchdog. It leaves the old one running if the new one would refuse the configuration.
func (a *app) restartWatchdog(ctx context.Context) error {
	if _, err := a.config(); err != nil {
		return err
	}
	if err := a.stopWatchdog(ctx); err != nil {
		return err
	}
	return a.startWatchdog(ctx)
}

// startWatchdog starts the watchdog, through the login service if one is installed, and waits until it answers.
func (a *app) startWatchdog(ctx context.Context) error {
	if err := errors.Join(tmux.Check(ctx), a.home.Create(), os.WriteFile(a.home.CrashLog(), nil, 0o600)); err != nil {
		return err
	}
	deadline := time.Now().Add(watchdogWait)
	var exited <-chan struct{}
	var err error
	if service, installed := launchagents.Installed(string(a.home)); installed {
		err = service.Start(ctx)
	} else {
		exited, err = a.detachWatchdog()
	}
	for ; err == nil; err = pause(ctx) {
		if _, err := a.client().Status(ctx); err == nil {
			return nil
		}
		select {
		case <-exited:
			// The process may have lost the race to another watchdog, which is about to answer.
			exited = nil
			deadline = time.Now().Add(time.Second)
		default:
		}
		if time.Now().After(deadline) {
			crashLog, _ := os.ReadFile(a.home.CrashLog())
			firstLine, _, _ := strings.Cut(strings.TrimPrefix(string(crashLog), "pantheon: "), "\n")
			return fmt.Errorf("the watchdog did not start (see %s): %s", a.home.CrashLog(), cmp.Or(firstLine, "it wrote no reason, so the disk may be full"))
		}
	}
	return err
}

// detachWatchdog starts a watchdog in a session of its own. The channel is closed when that process exits.
func (a *app) detachWatchdog() (<-chan struct{}, error) {
	binary, err := a.binary()
	if err != nil {
		return nil, err
	}
	stderr, err := os.OpenFile(a.home.CrashLog(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	command := exec.Command(binary, "watchdog") //nolint:noctx // it outlives this command
	// If the watchdog inherited a launch's variables, it would be ended together with that launch.
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PANTHEON_") })
	command.Env = append(command.Env, home.EnvHome+"="+string(a.home))
	command.Dir = "/"
	command.Stderr = stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = command.Wait() // its standard error says why
	}()
	return exited, nil
}

// stopWatchdog ends the watchdog alone. The personas keep running.
func (a *app) stopWatchdog(ctx context.Context) error {
	if service, installed := launchagents.Installed(string(a.home)); installed {
		if err := service.StopWatchdog(ctx); err != nil {
			return err
		}
	}
	return a.endWatchdogProcess()
}

// endWatchdogProcess stops the watchdog by its recorded pid. Any login service must be stopped first, or the service
// manager starts a new watchdog.
func (a *app) endWatchdogProcess() error {
	running, err := a.home.Watchdog().Read()
	running.Stop(watchdogWait)
	return err
}
