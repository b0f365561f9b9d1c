package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/launch"
)

// result is how a run of pantheon ended.
type result struct {
	stdout, stderr string
	status         int
}

// runWith runs pantheon with input on its standard input. The command may fail.
func (w *world) runWith(input string, args ...string) result {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := w.Command(ctx, args...)
	command.Stdin = strings.NewReader(input)
	command.Stdout = &stdout
	command.Stderr = &stderr
	_ = command.Run() // the status says how it went
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (w *world) run(args ...string) result { return w.runWith("", args...) }

// later runs pantheon in the background.
func (w *world) later(args ...string) <-chan result {
	done := make(chan result, 1)
	go func() { done <- w.run(args...) }()
	return done
}

// ok runs pantheon, which must succeed, and returns its output.
func (w *world) ok(args ...string) string {
	w.t.Helper()
	r := w.run(args...)
	require.Zero(w.t, r.status, "pantheon %v:\n%s%s", args, r.stdout, r.stderr)
	return strings.TrimSuffix(r.stdout, "\n")
}

// json runs pantheon with the words of command and --json, and returns its output even if it fails.
func (w *world) json(command string) string {
	w.t.Helper()
	return w.run(append(strings.Fields(command), "--json")...).stdout
}

func decode[T any](w *world, text string) T {
	w.t.Helper()
	var value T
	require.NoError(w.t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// status returns one persona's status. The tests poll it thousands of times, so it starts `pantheon status` only if no
// watchdog answers on the socket.
func (w *world) status(name string) control.Persona {
	w.t.Helper()
	if all, err := control.NewClient(w.Home.ControlSocket(), "").Status(context.Background()); err == nil {
		index := slices.IndexFunc(all.Personas, func(p control.Persona) bool { return p.Name == name })
		require.GreaterOrEqual(w.t, index, 0, "the status has no %s", name)
		return all.Personas[index]
	}
	status, err := w.Status(context.Background(), name)
	require.NoError(w.t, err)
	return status
}

func (w *world) watchdogPID() int {
	w.t.Helper()
	return decode[control.Status](w, w.ok("status", "--json")).Watchdog.PID
}

// exec runs another program as the user, which must succeed.
func (w *world) exec(argv ...string) string {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), argv[0], argv[1:]...)
	command.Env = w.Env
	command.Dir = w.User
	output, err := command.CombinedOutput()
	require.NoError(w.t, err, string(output))
	return string(output)
}

// claude runs the pinned agent as the user would.
func (w *world) claude(args ...string) {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), w.Claude, args...)
	command.Env = append(launch.EnvList(w.AgentEnv()), w.Env...)
	command.Dir = w.Project
	output, err := command.CombinedOutput()
	require.NoError(w.t, err, string(output))
}
