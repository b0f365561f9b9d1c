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
	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

// initPrompt is the start of the header of Pantheon's init prompts.
const initPrompt = "[pantheon init-"

// draftText is what a person has typed and not sent.
const draftText = "half a thought"

type step struct {
	name, claim string
	check       func(context.Context) error
	applies     bool
	// isCommon is true if the step's result holds for every way.
	isCommon bool
}

// waySteps returns the steps whose result depends on the way of delivery: on how a prompt or a command gets in, or on
// the events at a turn's start and end, which the mod reports when it is loaded.
func (t tester) waySteps() []step {
	traits := t.agent.Traits()
	compact := t.agent.Type(agent.Compact, "")
	clearCommand := t.agent.Type(agent.Clear, "")
	own := func(applies bool, name, claim string, check func(context.Context) error) step {
		return step{name: name, claim: claim, check: check, applies: applies}
	}
	return []step{
		own(true, "start", "it starts in a trusted workspace, and takes the init prompt", t.start),
		own(true, "delivery", "a message arrives exactly, runs and attaches nothing, and its whole answer comes back", t.delivery),
		own(true, "dialog", "a request for permission holds delivery, is not approved, and ends on an interrupt", t.dialog),
		own(t.way == agent.ByKeys, "draft", "a draft in the box is seen", t.seesDraft),
		own(t.way == agent.ByMod, "draft", "a message is answered past a draft, which is neither sent nor lost", t.passesDraft),
		own(true, "fault", "a model's error ends the message with its reason", t.fault),
		own(traits.Tasks, "background", "a background task's result goes to the message that started it", t.background),
		own(traits.SessionJobs, "jobs", "a job that the session makes is learned from the hooks", t.jobs),
		own(traits.Servers, "reconnect", "a server that is lost is noticed, and connected again in the same process", t.reconnect),
		own(true, "resume", "after a kill it resumes the same conversation", t.resume),
		own(true, "compact", "the harness is applied again after "+compact, t.reapplies(compact)),
		own(true, "clear", "the harness is applied again after "+clearCommand, t.reapplies(clearCommand)),
	}
}

// commonSteps returns the steps that test the hooks of tool calls, which are the same for every way. They need a persona
// that has started.
func (t tester) commonSteps() []step {
	common := func(applies bool, name, claim string, check func(context.Context) error) step {
		return step{name: name, claim: claim, check: check, applies: applies, isCommon: true}
	}
	return []step{
		common(true, "tools", "Pantheon's own tools need no approval, and a denied one is refused", t.tools),
		common(t.agent.Traits().Servers, "policy", "an allowed MCP call needs no approval, and a denied one never reaches its server", t.policy),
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
		func() error { return t.isToldOfTools(ctx) },
	)
}

// isToldOfTools checks that the model is offered the MCP server's tools. It first has the model call a tool, as a real
// model does to read its harness: after a prompt from the mod, Claude Code names those tools only with a tool's result.
func (t tester) isToldOfTools(ctx context.Context) error {
	const tool = "mcp__toy__ping"
	if !t.agent.Traits().Servers {
		return nil
	}
	if err := t.do(ctx, "send", personaName, "TOOL mcp__pantheon__personas {}", "--wait"); err != nil {
		return err
	}
	// Some versions list a server's tools in the request, and others name them in the conversation.
	request := t.lastRequest()
	told := slices.Contains(request.Tools, scripted.Tool{Name: tool}) || strings.Contains(request.Text(), tool)
	return expect(told, "the model was not told of the tools")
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
			return expect(!slices.Contains(t.server.Calls(), "erase"), "the server got the denied call")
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

// typeDraft types text into the input box, and waits until the agent has read it.
func (t tester) typeDraft(ctx context.Context, text string) error {
	before := t.screen(ctx)
	if err := t.press(ctx, "-l", text); err != nil {
		return err
	}
	if t.way == agent.ByKeys {
		return t.awaitOutput(ctx, `"draft"`, "status", "--json")
	}
	// With the mod a draft holds nothing, so only the pane shows it.
	return t.await(ctx, fmt.Sprintf("the pane shows %q", text), func() bool {
		screen := t.screen(ctx)
		return screen != before && strings.Contains(screen, text)
	})
}

func (t tester) seesDraft(ctx context.Context) error {
	return runInOrder(
		func() error { return t.typeDraft(ctx, draftText) },
		func() error { return t.press(ctx, "C-u") },
	)
}

func (t tester) passesDraft(ctx context.Context) error {
	return runInOrder(
		func() error { return t.typeDraft(ctx, draftText) },
		func() error { return t.do(ctx, "send", personaName, "SAY past the draft") },
		func() error { return t.awaitPromptUnheld(ctx, "past the draft") },
		func() error { return t.ask(ctx, "SAY once more", "once more") },
		func() error { return expect(t.countPrompts(draftText) == 0, "the draft was sent") },
		func() error { return t.awaitOutput(ctx, draftText, "peek", personaName) },
		func() error { return t.press(ctx, "C-u") },
		func() error {
			return t.await(ctx, "the draft is erased", func() bool { return !strings.Contains(t.screen(ctx), draftText) })
		},
	)
}

// awaitPromptUnheld waits until the model has a prompt, and fails if a draft holds it first.
// That exposes an agent that refuses the mod's prompts: keys then deliver them, while the status still names the mod.
func (t tester) awaitPromptUnheld(ctx context.Context, text string) error {
	isHeld := false
	err := t.await(ctx, "the model gets the message", func() bool {
		status, _ := t.Status(ctx, personaName) // the next try may work
		isHeld = slices.Contains(status.Holds, persona.HoldDraft)
		return isHeld || t.countPrompts(text) > 0
	})
	return cmp.Or(err, expect(!isHeld, "the draft holds the message, which the mod has left to the keys"))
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
				screen := t.screen(ctx)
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
		// The init prompt of a resumed session may still be to come, and must not count as the command's.
		if err := t.awaitOutput(ctx, `"state": "idle"`, "status", "--json"); err != nil {
			return err
		}
		before := t.countPrompts(initPrompt)
		return runInOrder(
			func() error { return t.typeDraft(ctx, command) },
			func() error {
				time.Sleep(t.agent.Traits().Settle)
				return nil
			},
			func() error { return t.press(ctx, "Enter") },
			func() error {
				return t.await(ctx, "the init prompt comes", func() bool { return t.countPrompts(initPrompt) > before })
			},
			func() error { return t.ask(ctx, "SAY ready", "ready") },
		)
	}
}
