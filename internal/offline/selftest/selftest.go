// Package selftest runs an installed agent in a throw-away home against the
// scripted model, and checks each behaviour that Pantheon relies on.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/offline/fakemcp"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
	"pantheon/internal/proc"
)

const (
	stepTimeout = 90 * time.Second
	personaName = "probe"
)

// tester runs the steps against one persona, which has one MCP server.
type tester struct {
	*testhome.TestHome
	agent  agent.Agent
	server *fakemcp.Server
}

// Run makes every check that it can, and reports each as it ends.
func Run(ctx context.Context, pantheon string, kind agent.Agent, program string, report func(control.Check)) error {
	return run(ctx, pantheon, kind, program, func(check control.Check) bool {
		report(check)
		return true
	})
}

// FirstFailure stops at the first check that fails, and returns it. If none does, the result is OK.
func FirstFailure(ctx context.Context, pantheon string, kind agent.Agent, program string) (control.Check, error) {
	result := control.Check{OK: true}
	err := run(ctx, pantheon, kind, program, func(check control.Check) bool {
		result = check
		return check.OK
	})
	return result, err
}

// run makes the checks until report returns false.
func run(ctx context.Context, pantheon string, kind agent.Agent, program string, report func(control.Check) bool) (err error) {
	root, err := os.MkdirTemp("", "pantheon-selftest-")
	if err != nil {
		return err
	}
	t := tester{agent: kind}
	traits := kind.Traits()
	t.TestHome, err = testhome.New(root, pantheon, program, scripted.Obey)
	if err != nil {
		return errors.Join(err, os.RemoveAll(root))
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	t.server, err = fakemcp.Start(fakemcp.Options{Tools: []string{"ping", "erase"}})
	if err != nil {
		return err
	}
	defer t.server.Close()
	keys, err := t.AgentKeys(personaName, traits.Name, program)
	keys += "tools.deny = ['erase', 'cancel_job']\n"
	if traits.Servers {
		keys += "tools.mcp_config = 'mcp.json'\ntools.require = ['toy']\ntools.allow = ['mcp__toy', 'Bash(sleep:*)']\n"
	}
	err = errors.Join(err,
		os.WriteFile(filepath.Join(t.Project, "harness.md"), []byte("You are a probe.\n"), 0o600),
		os.WriteFile(filepath.Join(t.Project, "other.md"), []byte("This is not to be attached.\n"), 0o600),
		os.WriteFile(filepath.Join(t.Project, "mcp.json"), fmt.Appendf(nil, `{"mcpServers":{"toy":{"type":"http","url":%q}}}`, t.server.URL), 0o600),
		t.Configure("[personas."+personaName+"]\nharness = 'harness.md'\npermission_mode = 'default'\n"+keys),
	)
	if err != nil {
		return err
	}
	if version := t.version(ctx, program); traits.TooOld(version) {
		report(control.Check{Check: "version", Text: traits.WhyTooOld(version), Fix: traits.Upgrade})
		return nil
	}
	t.runSteps(ctx, report)
	return context.Cause(ctx)
}

// version returns the program's version. It returns "" if the program does not run; the first step then reports why.
func (t tester) version(ctx context.Context, program string) string {
	const maxBytes = 80
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, "--version")
	command.Dir = t.Project
	command.Env = t.Env
	output, _ := proc.Output(ctx, command, maxBytes)
	return agent.Version(output)
}

// runSteps starts a new session after each failure, which leaves the old one in an unknown state.
func (t tester) runSteps(ctx context.Context, report func(control.Check) bool) {
	traits := t.agent.Traits()
	for _, step := range t.steps() {
		if !step.applies {
			continue
		}
		failure := withinLimit(ctx, step.check)
		if ctx.Err() != nil {
			return
		}
		check := control.Check{Check: step.name, OK: failure == nil, Text: step.claim}
		if failure != nil {
			check.Text = fmt.Sprintf("expected that %s, but: %v", step.claim, failure)
			check.Fix = fmt.Sprintf("Update Pantheon, or use a version of %s that passes. %s", traits.Title, traits.Downgrade)
		}
		if !report(check) {
			return
		}
		if failure == nil {
			continue
		}
		if errors.Is(failure, errNoStart) {
			return
		}
		if err := withinLimit(ctx, t.startAgain); err != nil {
			report(control.Check{Check: "restart", Text: fmt.Sprintf("the remaining steps could not run: %v", err), Fix: check.Fix})
			return
		}
	}
}

func withinLimit(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return work(ctx)
}

// startAgain starts from a new home, so that no message or conversation of a failed step is left.
func (t tester) startAgain(ctx context.Context) error {
	t.server.SetDown(false)
	if err := t.do(ctx, "down"); err != nil {
		return err
	}
	folder := t.Home.Persona(personaName)
	files, _ := filepath.Glob(t.Home.Database() + "*") // the pattern is well formed
	for _, path := range append(files, folder.Spool(), string(folder.Conversation()), string(folder.PendingPaste())) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return t.up(ctx)
}

func (t tester) ask(ctx context.Context, text, want string) error {
	reply, err := t.Run(ctx, "send", personaName, text, "--wait")
	if err == nil && !strings.Contains(reply, want) {
		err = fmt.Errorf("the answer was %.200q", reply)
	}
	return err
}

func (t tester) do(ctx context.Context, args ...string) error {
	_, err := t.Run(ctx, args...)
	return err
}

func (t tester) await(ctx context.Context, what string, condition func() bool) error {
	for !condition() {
		select {
		case <-ctx.Done():
			return errors.New("it never came to pass that " + what)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

func (t tester) awaitOutput(ctx context.Context, text string, args ...string) error {
	return t.await(ctx, fmt.Sprintf("`pantheon %s` shows %q", args[0], text), func() bool {
		output, _ := t.Run(ctx, args...) // the next try may work
		return strings.Contains(output, text)
	})
}

// countPrompts counts the turns whose prompt contains text.
func (t tester) countPrompts(text string) (count int) {
	for _, request := range t.Model.Requests() {
		if turn := request.Turn(); len(turn.Results) == 0 && strings.Contains(turn.Prompt, text) {
			count++
		}
	}
	return count
}

func (t tester) lastRequest() scripted.Request {
	requests := t.Model.Requests()
	return requests[len(requests)-1]
}

// runInOrder calls the parts in order, and stops at the first that fails.
func runInOrder(parts ...func() error) error {
	for _, part := range parts {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func expect(condition bool, otherwise string) error {
	if condition {
		return nil
	}
	return errors.New(otherwise)
}
