package launchagents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

var errNoManager = errors.New("no systemd user manager runs for you: log in, or have root run `loginctl enable-linger` with your name; " +
	"on a system without systemd, have your own supervisor run `pantheon watchdog`")

func systemctl(ctx context.Context, args ...string) error {
	_, err := systemctlOutput(ctx, args...)
	return err
}

// systemctlOutput runs systemctl on this user's manager. It returns what that prints, even if it fails.
func systemctlOutput(ctx context.Context, args ...string) (string, error) {
	dir := runtimeDir()
	// Under su, the D-Bus address is still the previous user's. Without that variable, systemctl looks in the runtime folder.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "DBUS_SESSION_BUS_ADDRESS=") })
	env = append(env, "XDG_RUNTIME_DIR="+dir)
	printed, err := runWithEnv(ctx, env, append([]string{"systemctl", "--user"}, args...)...)
	if err != nil && !hasManager(dir) {
		return printed, fmt.Errorf("%w: %w", err, errNoManager)
	}
	return printed, err
}

// stopUnit succeeds if the unit cannot be running, because there is no manager or the manager does not know it.
func stopUnit(ctx context.Context, name string) error {
	const notLoaded = 5 // systemctl's exit status
	err := systemctl(ctx, "stop", name)
	var exit *exec.ExitError
	if errors.Is(err, errNoManager) || errors.As(err, &exit) && exit.ExitCode() == notLoaded {
		return nil
	}
	return err
}

// runtimeDir returns the folder with the manager's sockets. Under cron XDG_RUNTIME_DIR is unset, and under su it may be another user's.
func runtimeDir() string {
	if dir := os.Getenv("XDG_RUNTIME_DIR"); isOwn(dir) && hasManager(dir) {
		return dir
	}
	return filepath.Join("/run/user", strconv.Itoa(os.Getuid()))
}

func hasManager(runtimeDir string) bool {
	return exists(filepath.Join(runtimeDir, "systemd", "private"))
}

func isOwn(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}
