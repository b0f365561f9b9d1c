// Package selftest runs an installed agent in a throw-away home against the
// scripted model, and checks each behaviour that Pantheon relies on.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/fakemcp"
	"pantheon/internal/sandbox"
	"pantheon/internal/scripted"
)

const (
	stepLimit = 90 * time.Second
	name      = "probe"
)

// trial is one persona, with one MCP server.
type trial struct {
	*sandbox.Sandbox
	agent  agent.Agent
	server *fakemcp.Server
}

// Run reports each check as it ends. It stops at a failure, after which the session's state is unknown.
func Run(ctx context.Context, pantheon string, kind agent.Agent, program string, report func(control.Check)) (err error) {
	root, err := os.MkdirTemp("", "pantheon-selftest-")
	if err != nil {
		return err
	}
	t, traits := trial{agent: kind}, kind.Traits()
	if t.Sandbox, err = sandbox.New(root, pantheon, program, scripted.Obey); err != nil {
		return errors.Join(err, os.RemoveAll(root))
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	if t.server, err = fakemcp.Start(fakemcp.Options{Tools: []string{"ping", "erase"}}); err != nil {
		return err
	}
	defer t.server.Close()
	keys, err := t.AgentKeys(name, traits.Name, program)
	if keys += "tools.deny = ['erase', 'cancel_job']\n"; traits.Servers {
		keys += "tools.mcp_config = 'mcp.json'\ntools.require = ['toy']\ntools.allow = ['mcp__toy', 'Bash(sleep:*)']\n"
	}
	err = errors.Join(err,
		os.WriteFile(filepath.Join(t.Project, "harness.md"), []byte("You are a probe.\n"), 0o600),
		os.WriteFile(filepath.Join(t.Project, "other.md"), []byte("This is not to be attached.\n"), 0o600),
		os.WriteFile(filepath.Join(t.Project, "mcp.json"), fmt.Appendf(nil, `{"mcpServers":{"toy":{"type":"http","url":%q}}}`, t.server.URL), 0o600),
		t.Configure("[personas."+name+"]\nharness = 'harness.md'\npermission_mode = 'default'\n"+keys),
	)
	if err != nil {
		return err
	}
	for _, step := range t.steps() {
		if !step.applies {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, stepLimit)
		failure := step.check(limited)
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if failure != nil {
			fix := fmt.Sprintf("Go back to a version of %s that passes, or update Pantheon. %s", traits.Title, traits.Downgrade)
			report(control.Check{Check: step.name, Text: fmt.Sprintf("expected that %s, but: %v", step.claim, failure), Fix: fix})
			return nil
		}
		report(control.Check{Check: step.name, OK: true, Text: step.claim})
	}
	return nil
}

func (t trial) ask(ctx context.Context, text, want string) error {
	reply, err := t.Run(ctx, "send", name, text, "--wait")
	if err == nil && !strings.Contains(reply, want) {
		err = fmt.Errorf("the answer was %.200q", reply)
	}
	return err
}

func (t trial) do(ctx context.Context, args ...string) error {
	_, err := t.Run(ctx, args...)
	return err
}

func (t trial) await(ctx context.Context, what string, holds func() bool) error {
	for !holds() {
		select {
		case <-ctx.Done():
			return errors.New("it never came to pass that " + what)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

func (t trial) awaitOutput(ctx context.Context, text string, args ...string) error {
	return t.await(ctx, fmt.Sprintf("`pantheon %s` shows %q", args[0], text), func() bool {
		output, _ := t.Run(ctx, args...) // the next try may work
		return strings.Contains(output, text)
	})
}

// prompts counts the turns that began with a text.
func (t trial) prompts(text string) (count int) {
	for _, request := range t.Model.Requests() {
		if turn := request.Turn(); len(turn.Results) == 0 && strings.Contains(turn.Prompt, text) {
			count++
		}
	}
	return count
}

func (t trial) lastRequest() scripted.Request {
	requests := t.Model.Requests()
	return requests[len(requests)-1]
}

// inTurn stops at the first failure.
func inTurn(parts ...func() error) error {
	for _, part := range parts {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func expect(holds bool, otherwise string) error {
	if holds {
		return nil
	}
	return errors.New(otherwise)
}
