package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"pantheon/internal/control"

	"golang.org/x/term"
)

// Dialogue asks a person questions. Once the input has ended, err is set and every answer is the proposed one.
type Dialogue struct {
	answers  *bufio.Scanner // nil if every proposal is accepted
	terminal *os.File       // nil unless the answers are typed
	out      io.Writer
	err      error
}

// NewDialogue asks on out and reads from in, unless acceptAll is set.
func NewDialogue(in io.Reader, out io.Writer, acceptAll bool) *Dialogue {
	if acceptAll {
		return &Dialogue{out: out}
	}
	dialogue := &Dialogue{answers: bufio.NewScanner(in), out: out}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		dialogue.terminal = file
	}
	return dialogue
}

func (d *Dialogue) atTerminal() bool { return d.terminal != nil }

// askSecret asks without echoing what is typed. If the answer is optional, it is no error for the input to end instead.
func (d *Dialogue) askSecret(ctx context.Context, question string, optional bool) string {
	if d.err != nil {
		return ""
	}
	if !d.atTerminal() {
		answer := d.ask(question, "")
		switch {
		case d.err == nil:
			d.say("")
		case optional:
			d.err = nil
		default:
			d.err = control.UsageError(errors.New("the input ended before the last token, so nothing was stored"))
		}
		return answer
	}
	terminal := int(d.terminal.Fd())
	oldState, err := term.MakeRaw(terminal) // echo goes off before the question, so that even an instant paste is hidden
	d.err = err
	if err != nil {
		return ""
	}
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		screen := struct {
			io.Reader
			io.Writer
		}{d.terminal, d.out}
		if line, err := term.NewTerminal(screen, "").ReadPassword(question + ": "); err == nil {
			typed <- line
		}
	}()
	var answer string
	var answered bool
	select {
	case answer, answered = <-typed:
	case <-ctx.Done():
	}
	d.err = term.Restore(terminal, oldState)
	if !answered {
		d.say("")
		d.err = errors.New("stopped, so nothing was stored")
	}
	return strings.TrimSpace(answer)
}

func (d *Dialogue) say(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

func (d *Dialogue) ask(question, proposed string) string {
	if d.answers == nil || d.err != nil {
		return proposed
	}
	fmt.Fprintf(d.out, "%s: ", question)
	if !d.answers.Scan() {
		d.say("")
		d.err = control.UsageError(errors.New("the input ended before the last question, so nothing was written: use --yes in a script"))
		return proposed
	}
	if answer := strings.TrimSpace(d.answers.Text()); answer != "" {
		return answer
	}
	return proposed
}

func (d *Dialogue) confirm(question string, proposed bool) bool {
	hint, word := " [y/N]", "n"
	if proposed {
		hint, word = " [Y/n]", "y"
	}
	for {
		switch strings.ToLower(d.ask(question+hint, word)) {
		case "y", "yes":
			return true
		case "n", "no":
			return false
		}
		d.say("Please answer y or n.")
	}
}

func (d *Dialogue) choose(question string, options []string, proposed string) string {
	for {
		answer := d.ask(fmt.Sprintf("%s (%s) [%s]", question, strings.Join(options, ", "), proposed), proposed)
		for _, option := range options {
			if strings.EqualFold(answer, option) {
				return option
			}
		}
		d.say("Please answer with one of those.")
	}
}
