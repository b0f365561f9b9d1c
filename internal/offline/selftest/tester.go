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
	"pantheon/internal/config"
	"pantheon/internal/offline/fakemcp"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
	"pantheon/internal/proc"
)

const personaName = "probe"

// tester drives one persona, which is configured for one way and has one MCP server.
type tester struct {
	*testhome.TestHome
	agent  agent.Agent
	way    agent.Way
	server *fakemcp.Server
}

// withTester calls work with a tester in a new home, and then ends that home's processes and removes it.
func (s Subject) withTester(way agent.Way, work func(tester) error) (err error) {
	root, err := os.MkdirTemp("", "pantheon-selftest-")
	if err != nil {
		return err
	}
	t := tester{agent: s.Agent, way: way}
	t.TestHome, err = testhome.New(root, s.Pantheon, s.Program, scripted.Obey)
	if err != nil {
		return errors.Join(err, os.RemoveAll(root))
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	t.server, err = fakemcp.Start(fakemcp.Options{Tools: []string{"ping", "erase"}})
	if err != nil {
		return err
	}
	defer t.server.Close()
	if err := t.configure(s.Program); err != nil {
		return err
	}
	return work(t)
}

// configure writes the persona's table, and the files that the steps need.
func (t tester) configure(program string) error {
	traits := t.agent.Traits()
	table, err := t.AgentKeys(personaName, traits.Name, program)
	table += "tools.deny = ['erase', 'cancel_job']\n"
	if traits.Servers {
		table += "tools.mcp_config = 'mcp.json'\ntools.require = ['toy']\ntools.allow = ['mcp__toy', 'Bash(sleep:*)']\n"
	}
	if traits.Mod && t.way == agent.ByKeys {
		table += fmt.Sprintf("delivery = %q\n", config.KeysDelivery)
	}
	return errors.Join(err,
		os.WriteFile(filepath.Join(t.Project, "harness.md"), []byte("You are a probe.\n"), 0o600),
		os.WriteFile(filepath.Join(t.Project, "other.md"), []byte("This is not to be attached.\n"), 0o600),
		os.WriteFile(filepath.Join(t.Project, "mcp.json"), fmt.Appendf(nil, `{"mcpServers":{"toy":{"type":"http","url":%q}}}`, t.server.URL), 0o600),
		t.Configure("[personas."+personaName+"]\nharness = 'harness.md'\npermission_mode = 'default'\n"+table),
	)
}

// version returns the program's version. It returns "" if the program does not run; the first step then reports why.
func (s Subject) version(ctx context.Context) (version string, err error) {
	const maxBytes = 80
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	err = s.withTester(agent.ByKeys, func(t tester) error {
		command := exec.CommandContext(ctx, s.Program, "--version")
		command.Dir = t.Project
		command.Env = t.Env
		output, _ := proc.Output(ctx, command, maxBytes)
		version = agent.Version(output)
		return nil
	})
	return version, err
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

// screen returns what the persona's pane shows, or "" if that cannot be read now.
func (t tester) screen(ctx context.Context) string {
	screen, _ := t.Run(ctx, "peek", personaName) // callers wait for a text, and the next try may work
	return screen
}

// press sends keys to the persona's pane, as a person would. args are those of tmux's send-keys.
func (t tester) press(ctx context.Context, args ...string) error {
	return t.do(ctx, append([]string{"tmux", "send-keys", "-t", personaName}, args...)...)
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
