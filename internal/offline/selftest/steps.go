package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/proc"
)

// initPrompt is the start of the header of Pantheon's init prompts.
const initPrompt = "[pantheon init-"

type step struct {
	applies     bool
	name, claim string
	check       func(context.Context) error
}

func (t tester) steps() []step {
	traits := t.agent.Traits()
	compact := t.agent.Type(agent.Compact, "")
	clearCommand := t.agent.Type(agent.Clear, "")
	return []step{
		{true, "start", "it starts in a trusted workspace, and takes the init prompt", t.start},
		{true, "delivery", "a message arrives exactly, runs and attaches nothing, and its whole answer comes back", t.delivery},
		{true, "tools", "Pantheon's own tools need no approval, and a denied one is refused", t.tools},
		{traits.Servers, "policy", "an allowed MCP call needs no approval, and a denied one never reaches its server", t.policy},
		{true, "dialog", "a request for permission holds delivery, is not approved, and ends on an interrupt", t.dialog},
		{true, "draft", "a draft in the box is seen", t.draft},
		{true, "fault", "a model's error ends the message with its reason", t.fault},
		{traits.Tasks, "background", "a background task's result goes to the message that started it", t.background},
		{traits.SessionJobs, "jobs", "a job that the session makes is learned from the hooks", t.jobs},
		{traits.Servers, "reconnect", "a server that is lost is noticed, and connected again in the same process", t.reconnect},
		{true, "resume", "after a kill it resumes the same conversation", t.resume},
		{true, "compact", "the harness is applied again after " + compact, t.reapplies(compact)},
		{true, "clear", "the harness is applied again after " + clearCommand, t.reapplies(clearCommand)},
	}
}

// errNoStart ends the test, since every other step needs a session.
var errNoStart = errors.New("it does not start, so no other step can run")

// up starts the persona. Its error names the cause in the first line, since an alert quotes only that line.
func (t tester) up(ctx context.Context) error {
	if t.do(ctx, "up", "--timeout", (stepTimeout-10*time.Second).String()) == nil {
		return nil
	}
	status, err := t.Status(ctx, personaName)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoStart, err)
	}
	cause := fmt.Sprintf("it is %s, and held by %v", status.State, status.Holds)
	if len(status.Warnings) > 0 {
		cause = status.Warnings[0].Text
	}
	if run, _ := t.Home.Persona(personaName).Run().Read(); run.Exit != nil {
		cause = fmt.Sprintf("it %s: %s", run.Exit.How, strings.Join(strings.Fields(run.Exit.Output), " "))
	} else if screen, err := t.Run(ctx, "peek", personaName); err == nil {
		cause += "\nIts pane shows:\n" + strings.TrimSpace(screen)
	}
	return fmt.Errorf("%w: %s", errNoStart, cause)
}

func (t tester) start(ctx context.Context) error {
	return runInOrder(
		func() error { return t.up(ctx) },
		func() error { return expect(t.countPrompts(initPrompt) == 1, "the model did not get one init prompt") },
		func() error {
			// Some versions list a server's tools in the request, and others name them in the conversation.
			const tool = "mcp__toy__ping"
			request := t.lastRequest()
			told := slices.Contains(request.Tools, scripted.Tool{Name: tool}) || strings.Contains(request.Text(), tool)
			return expect(told || !t.agent.Traits().Servers, "the model was not told of the tools")
		},
	)
}

func (t tester) tools(ctx context.Context) error {
	return runInOrder(
		func() error { return t.ask(ctx, "TOOL mcp__pantheon__personas {}", personaName+" (busy)") },
		func() error { return t.ask(ctx, "TOOL mcp__pantheon__cancel_job {}", "deny list") },
	)
}

func (t tester) delivery(ctx context.Context) error {
	const text = "!ls\t@other.md \u1112\u1161\u11ab\nSAY arrived"
	return runInOrder(
		func() error { return t.ask(ctx, text, "arrived") },
		func() error {
			got := t.lastRequest().Text()
			return expect(strings.Contains(got, text) && !strings.Contains(got, "not to be attached"), "the model got something else")
		},
		func() error {
			receipt, err := t.Run(ctx, "send", personaName, "WRITE ahead of the call\nTOOL mcp__pantheon__personas {}\nSAY after it", "--wait", "--json")
			return cmp.Or(err, expect(strings.Contains(receipt, "ahead of the call"), "the text ahead of a tool call was lost"))
		},
	)
}

func (t tester) policy(ctx context.Context) error {
	return runInOrder(
		func() error { return t.ask(ctx, "TOOL mcp__toy__ping {}", "ran ping") },
		func() error { return t.ask(ctx, "TOOL mcp__toy__erase {}", "deny list") },
		func() error {
			return expect(slices.Equal(t.server.Calls(), []string{"ping"}), "the server got the denied call")
		},
	)
}

func (t tester) dialog(ctx context.Context) error {
	return runInOrder(
		func() error { return t.do(ctx, "send", personaName, "RUN touch approved") },
		func() error { return t.awaitOutput(ctx, `"state": "blocked"`, "status", "--json") },
		func() error { return t.do(ctx, "send", personaName, "SAY held back") },
		func() error { return t.do(ctx, "interrupt", personaName) },
		func() error { return t.ask(ctx, "SAY afterwards", "afterwards") },
		func() error {
			_, err := os.Stat(filepath.Join(t.Project, "approved"))
			return expect(err != nil && t.countPrompts("held back") == 1, "the command ran, or the next message did not")
		},
	)
}

func (t tester) draft(ctx context.Context) error {
	return runInOrder(
		func() error { return t.do(ctx, "tmux", "send-keys", "-t", personaName, "-l", "half a thought") },
		func() error { return t.awaitOutput(ctx, `"draft"`, "status", "--json") },
		func() error { return t.do(ctx, "tmux", "send-keys", "-t", personaName, "C-u") },
	)
}

func (t tester) fault(ctx context.Context) error {
	err := t.do(ctx, "send", personaName, "FAIL 400", "--wait")
	return expect(err != nil && strings.Contains(err.Error(), "scripted failure"), "the message did not fail with the model's words")
}

func (t tester) background(ctx context.Context) error {
	id, err := t.Run(ctx, "send", personaName, `TOOL Bash {"command":"sleep 1","run_in_background":true}`)
	if err != nil {
		return err
	}
	return t.awaitOutput(ctx, "follow_ups", "messages", strings.TrimSpace(id), "--json")
}

func (t tester) jobs(ctx context.Context) error {
	return runInOrder(
		func() error {
			return t.ask(ctx, `TOOL CronCreate {"cron":"7 7 1 1 *","prompt":"a yearly probe"}`+"\nSAY made", "made")
		},
		func() error {
			jobs, err := t.Run(ctx, "jobs", "--json")
			return cmp.Or(err, expect(strings.Contains(jobs, "a yearly probe"), "`pantheon jobs` does not list it"))
		},
	)
}

func (t tester) reconnect(ctx context.Context) error {
	before, err := t.Status(ctx, personaName)
	t.server.SetDown(true)
	return runInOrder(
		func() error { return err },
		func() error { return t.awaitOutput(ctx, `"failed"`, "tools", "--json") },
		func() error {
			return t.await(ctx, "the agent takes /mcp reconnect", func() bool {
				screen, _ := t.Run(ctx, "peek", personaName) // the next try may work
				// The agent prints the first text when it reconnects all servers, and the second when it reconnects one.
				return strings.Contains(screen, "Reconnected 0") || strings.Contains(screen, "reconnect to toy")
			})
		},
		func() error {
			t.server.SetDown(false)
			return t.ask(ctx, "TOOL mcp__toy__ping {}", "ran ping")
		},
		func() error {
			after, _ := t.Status(ctx, personaName)
			return expect(after.PID == before.PID, "the process was replaced")
		},
	)
}

func (t tester) resume(ctx context.Context) error {
	// A kill right at a turn's end can lose that turn, so the one that must be remembered is not the last.
	err := cmp.Or(t.ask(ctx, "SAY before the kill", "before"), t.ask(ctx, "SAY ready", "ready"))
	before, statusErr := t.Status(ctx, personaName)
	if err := cmp.Or(err, statusErr); err != nil {
		return err
	}
	agent := proc.Identify(before.PID)
	agent.Signal(syscall.SIGKILL)
	return runInOrder(
		func() error { return t.await(ctx, "the agent has ended", func() bool { return !agent.Alive() }) },
		func() error { return t.ask(ctx, "SAY resumed", "resumed") },
		func() error {
			return expect(strings.Contains(t.lastRequest().Text(), "SAY before the kill"), "the earlier turns were gone")
		},
	)
}

func (t tester) reapplies(command string) func(context.Context) error {
	return func(ctx context.Context) error {
		before := t.countPrompts(initPrompt)
		return runInOrder(
			func() error { return t.awaitOutput(ctx, `"state": "idle"`, "status", "--json") },
			func() error { return t.do(ctx, "tmux", "send-keys", "-t", personaName, "-l", command) },
			func() error { return t.awaitOutput(ctx, `"draft"`, "status", "--json") },
			func() error {
				time.Sleep(t.agent.Traits().Settle)
				return nil
			},
			func() error { return t.do(ctx, "tmux", "send-keys", "-t", personaName, "Enter") },
			func() error {
				return t.await(ctx, "the init prompt comes", func() bool { return t.countPrompts(initPrompt) > before })
			},
			func() error { return t.ask(ctx, "SAY ready", "ready") },
		)
	}
}
