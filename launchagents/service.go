// Package launchagents installs the watchdog as a login service: a LaunchAgent
// under launchd, or user units under systemd.
package launchagents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/launch"
)

const commandTimeout = 30 * time.Second

// File is one of a service's files.
type File struct {
	Path    string
	Content []byte
}

// Startup says when a manager starts an installed service by itself.
type Startup int

const (
	// Disabled means that somebody has turned the service off in the manager.
	Disabled Startup = iota
	// AtLogin means that the service starts at login, which is the earliest that launchd starts a LaunchAgent.
	AtLogin
	// WhileLoggedIn is a systemd service of a user without linger. It ends with the user's last session.
	WhileLoggedIn
	// AtBoot needs no login.
	AtBoot
)

// manager is what differs between launchd and systemd.
type manager interface {
	paths() []string
	render(job job) ([]File, error)
	// program returns the program that the service runs, given the content of its first file.
	program(content []byte) string
	enable(ctx context.Context) error
	disable(ctx context.Context) error
	start(ctx context.Context) error
	stopWatchdog(ctx context.Context) error
	startTmux(ctx context.Context) error
	stopTmux(ctx context.Context) error
	startup(ctx context.Context) (Startup, error)
}

// job is what a service runs.
type job struct {
	binary   string
	env      config.Variables
	crashLog string
}

// Service is the login service of one home.
type Service struct {
	// Manager is "launchd" or "systemd".
	Manager string
	manager manager
	home    home.Home
}

// New returns the service under the named manager, or under this system's own if the name is empty.
func New(managerName, homeDir string) (Service, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return Service{}, err
	}
	s := Service{Manager: managerName, home: home.Home(homeDir)}
	name := "pantheon"
	if homeDir != filepath.Join(user, ".pantheon") {
		name += "-" + s.home.Tag()
	}
	switch {
	case managerName == "launchd" || managerName == "" && runtime.GOOS == "darwin":
		s.Manager = "launchd"
		s.manager = newLaunchd(user, name)
	case managerName == "systemd" || managerName == "":
		s.Manager = "systemd"
		s.manager = newSystemd(user, name)
	default:
		return s, fmt.Errorf("there is no service manager %q: use launchd or systemd", managerName)
	}
	return s, nil
}

// Installed returns the home's service, if it has one.
func Installed(homeDir string) (Service, bool) {
	for _, name := range []string{"launchd", "systemd"} {
		if s, err := New(name, homeDir); err == nil {
			if _, err := os.Stat(s.manager.paths()[0]); err == nil {
				return s, true
			}
		}
	}
	return Service{}, false
}

// Program returns the program that the installed service starts. It fails if that program no longer exists.
func (s Service) Program() (string, error) {
	content, err := os.ReadFile(s.manager.paths()[0])
	if err != nil {
		return "", err
	}
	return exec.LookPath(s.manager.program(content))
}

// Files returns what Install writes. A service reads no shell file, so the
// present PATH and locale are written out.
func (s Service) Files(binary string) ([]File, error) {
	env := launch.ServiceEnv(agents.Inherited())
	env[home.EnvHome] = string(s.home)
	return s.manager.render(job{binary: binary, env: env, crashLog: s.home.CrashLog()})
}

// Install writes the files and enables the service for each login. It starts
// nothing, and leaves no file if the manager refuses a first installation.
func (s Service) Install(ctx context.Context, binary string) ([]File, error) {
	files, err := s.Files(binary)
	if err != nil {
		return nil, err
	}
	_, wasInstalled := Installed(string(s.home))
	err = s.home.Create() // launchd does not make the log's folder
	for _, file := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file.Path), 0o755), home.WriteFile(file.Path, file.Content))
	}
	if err == nil {
		err = s.manager.enable(ctx)
	}
	if err != nil && !wasInstalled {
		err = errors.Join(err, s.remove())
	}
	return files, err
}

// Uninstall removes a service that has been stopped.
func (s Service) Uninstall(ctx context.Context) error {
	return errors.Join(s.manager.disable(ctx), s.remove())
}

func (s Service) remove() error {
	var errs []error
	for _, path := range s.manager.paths() {
		errs = append(errs, os.RemoveAll(path))
	}
	return errors.Join(errs...)
}

// Startup asks the manager when it starts the service.
func (s Service) Startup(ctx context.Context) (Startup, error) { return s.manager.startup(ctx) }

// Start starts the service, unless it runs. It does not wait for the watchdog to answer.
func (s Service) Start(ctx context.Context) error { return s.manager.start(ctx) }

// StopWatchdog stops the watchdog until Start or the next login. The personas keep running.
func (s Service) StopWatchdog(ctx context.Context) error { return s.manager.stopWatchdog(ctx) }

// StartTmux starts the tmux server, if that is the manager's job and it does not run.
func (s Service) StartTmux(ctx context.Context) error { return s.manager.startTmux(ctx) }

// StopTmux keeps the manager from starting the tmux server again.
func (s Service) StopTmux(ctx context.Context) error { return s.manager.stopTmux(ctx) }

func run(ctx context.Context, argv ...string) error {
	_, err := runWithEnv(ctx, os.Environ(), argv...)
	return err
}

// runWithEnv returns what the command prints, even if it fails.
func runWithEnv(ctx context.Context, env []string, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Env = env
	out, err := command.CombinedOutput()
	printed := strings.TrimSpace(string(out))
	if err != nil {
		return printed, fmt.Errorf("`%s` failed: %s (%w)", strings.Join(argv, " "), printed, err)
	}
	return printed, nil
}
