// Package demo shows Pantheon at work with the real Claude Code and the scripted model.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"pantheon/harness"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
	"pantheon/internal/proc"
)

const (
	task      = "Book the venue by Friday."
	request   = "Please have pm note this down: " + task
	taskForPM = "Add a task: " + task
	question  = "What did I ask you before?"
)

// Run plays the demo on out, and leaves no process and no file.
func Run(ctx context.Context, out io.Writer, pantheon, claude string) (err error) {
	root, err := os.MkdirTemp("", "pantheon-demo-")
	if err != nil {
		return err
	}
	testHome, err := testhome.New(root, pantheon, claude, script)
	if err != nil {
		return errors.Join(err, os.RemoveAll(root))
	}
	defer func() {
		if ctx.Err() != nil {
			err = errors.New("the demo was interrupted")
		}
		closeErr := testHome.Close()
		err = errors.Join(err, closeErr)
		if closeErr == nil {
			fmt.Fprintln(out, "\nEverything is stopped and removed. For your own personas, run `pantheon init` in a project.")
		}
	}()
	var personas string
	for _, name := range harness.Starters() {
		p, err := harness.WriteStarter(testHome.Project, name)
		if err != nil {
			return err
		}
		personas += fmt.Sprintf("[personas.%s]\nharness = %q\ndefinition = %q\n", name, p.Harness, p.Definition)
	}
	if err := testHome.Configure(personas); err != nil {
		return err
	}
	fmt.Fprintf(out, "Claude Code and tmux are real here. The model is scripted: no account is used and no token is spent.\n"+
		"Everything is in a throw-away home, %s.\n", testHome.Root)
	return play(ctx, out, testHome)
}

func play(ctx context.Context, out io.Writer, testHome *testhome.TestHome) error {
	var err error
	show := func(heading, shown string, args ...string) {
		if err != nil {
			return
		}
		fmt.Fprintf(out, "%s$ pantheon %s\n", heading, shown)
		var result string
		result, err = testHome.Run(ctx, args...)
		result, _, _ = strings.Cut(result, "\nAttach with") // the home is removed before anyone could attach
		fmt.Fprint(out, result)
	}
	show("\n1. Two personas start, and each is told to read its harness.\n", "up", "up")
	show("\n2. You write to partner, who asks pm with `pantheon send`.\n", "send partner '"+request+"' --wait", "send", "partner", request, "--wait")
	show("", "messages", "messages")
	if err != nil {
		return err
	}
	before, err := testHome.Status(ctx, "partner")
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n3. partner's agent is killed, and comes back with its conversation.\n$ kill -9 %d\n", before.PID)
	proc.Identify(before.PID).Signal(syscall.SIGKILL)
	show("", "send partner '"+question+"' --wait", "send", "partner", question, "--wait")
	show("", "status", "status")
	if err != nil {
		return err
	}
	after, err := testHome.Status(ctx, "partner")
	if err == nil && (after.PID == before.PID || after.Conversation != before.Conversation) {
		err = errors.New("partner did not come back with its conversation")
	}
	return err
}

// script is the demo's model. It answers only from what the agent sends, so a lost conversation would be visible.
func script(_ context.Context, r scripted.Request) scripted.Reply {
	switch turn := r.Turn(); {
	case strings.Contains(turn.Prompt, request) && len(turn.Results) == 0:
		return scripted.Run("pantheon send pm '" + taskForPM + "' --wait")
	case strings.Contains(turn.Prompt, request):
		return scripted.Reply{Text: "I asked pm, who says: " + turn.Results[0]}
	case strings.Contains(turn.Prompt, taskForPM):
		return scripted.Reply{Text: "Noted: " + task}
	case strings.Contains(turn.Prompt, question) && strings.Contains(r.Text(), request):
		return scripted.Reply{Text: "You said: " + request}
	case strings.Contains(turn.Prompt, question):
		return scripted.Reply{Text: "I have no earlier message from you."}
	}
	return scripted.Reply{Text: "ready"}
}
