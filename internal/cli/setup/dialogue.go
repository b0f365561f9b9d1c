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

// Dialogue asks a person. After the input has ended, every answer is the proposed one, and err is set.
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
	talk := &Dialogue{answers: bufio.NewScanner(in), out: out}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		talk.terminal = file
	}
	return talk
}

func (d *Dialogue) atTerminal() bool { return d.terminal != nil }

// askSecret shows nothing of what is typed. If an answer is optional, the input may end instead.
func (d *Dialogue) askSecret(ctx context.Context, question string, optional bool) string {
	if d.err != nil {
		return ""
	}
	if !d.atTerminal() {
		answer := d.ask(question, "")
		if d.err == nil {
			d.say("")
		} else if d.err = (control.UsageError(errors.New("the input ended before the last token, so nothing was stored"))); optional {
			d.err = nil
		}
		return answer
	}
	terminal := int(d.terminal.Fd())
	before, err := term.MakeRaw(terminal) // before the question, so that not even the quickest paste shows
	if d.err = err; err != nil {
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
	if d.err = term.Restore(terminal, before); !answered {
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
