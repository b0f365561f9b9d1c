//go:build systemd && linux

// Package systemd tests the .deb and the login service under a real systemd. Only scripts/test-systemd can run it.
//
// The test shares its files and its network with the system that it boots, but not its processes. So the scripted
// model and the fake chat live through a reboot, as the real ones do.
package systemd

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience is far beyond what anything needs. No test depends on being quick.
const patience = 2 * time.Minute

// The ordinary user, whom the script `enter` has made.
const (
	userName = "mina"
	userID   = "5150"
)

func TestMain(m *testing.M) {
	if dir, _ := os.Getwd(); dir != "/kit" || os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "This installs packages and boots a system, so run it with scripts/test-systemd.")
		os.Exit(1)
	}
	m.Run()
}

// machine is the private system.
type machine struct {
	t *testing.T
	// init is its pid 1, or nil while it is off.
	init *exec.Cmd
}

func (m *machine) boot() {
	m.t.Helper()
	m.init = exec.Command("/kit/boot") //nolint:noctx // powerOff or cutPower ends it
	m.init.Stderr = os.Stderr
	m.init.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS}
	require.NoError(m.t, m.init.Start())
	m.await("the system has booted", func() bool {
		_, err := m.try("systemctl", "is-active", "default.target")
		return err == nil
	})
}

func (m *machine) powerOff() {
	m.t.Helper()
	_, _ = m.try("systemctl", "poweroff") // the shutdown may end this command too
	m.await("the system is off", func() bool {
		_, err := os.Readlink(fmt.Sprintf("/proc/%d/root", m.init.Process.Pid))
		return err != nil
	})
	m.cutPower()
}

// cutPower kills pid 1, and so every process of the system.
func (m *machine) cutPower() {
	if m.init == nil {
		return
	}
	_ = m.init.Process.Kill() // it may have ended by itself
	_ = m.init.Wait()
	m.init = nil
}

// try runs a command in the system as root, and returns all that it prints.
func (m *machine) try(argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	enter := []string{"--target", strconv.Itoa(m.init.Process.Pid), "--mount", "--pid"}
	command := exec.CommandContext(ctx, "nsenter", slices.Concat(enter, argv)...)
	command.WaitDelay = time.Second
	out, err := command.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// run is try for a command that must succeed.
func (m *machine) run(argv ...string) string {
	m.t.Helper()
	out, err := m.try(argv...)
	require.NoError(m.t, err, "%v:\n%s", argv, out)
	return out
}

// logIn opens a session, which starts the user's manager and lasts until the system goes down.
func (m *machine) logIn() {
	m.t.Helper()
	m.run("systemd-run", "--uid", userName, "--property", "PAMName=login", "sleep", "infinity")
	m.await("the user's manager runs", func() bool {
		_, err := m.try("systemctl", "is-active", "user@"+userID+".service")
		return err == nil
	})
}

// setManagerVariable puts NAME=value in the environment with which the user's manager will start.
func (m *machine) setManagerVariable(entry string) {
	const dir = "/etc/systemd/system/user@.service.d"
	require.NoError(m.t, os.MkdirAll(dir, 0o755))
	require.NoError(m.t, os.WriteFile(dir+"/test.conf", []byte("[Service]\nEnvironment="+entry+"\n"), 0o644))
	m.t.Cleanup(func() { require.NoError(m.t, os.RemoveAll(dir)) })
	m.run("systemctl", "daemon-reload")
}

func (m *machine) await(what string, condition func() bool) {
	m.t.Helper()
	for start := time.Now(); !condition(); time.Sleep(50 * time.Millisecond) {
		require.Less(m.t, time.Since(start), patience, "waited in vain until %s", what)
	}
}
