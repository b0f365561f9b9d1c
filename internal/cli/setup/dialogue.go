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
	dialogue := &Dialogue{answers: bufio.NewScanner(byteReader{in}), out: out}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		dialogue.terminal = file
	}
	return dialogue
}

// byteReader reads one byte at a time, so that what follows the last answer stays in a pipe for the next program.
type byteReader struct{ in io.Reader }

func (r byteReader) Read(buffer []byte) (int, error) { return r.in.Read(buffer[:min(len(buffer), 1)]) }

func (d *Dialogue) atTerminal() bool { return d.terminal != nil }

// asks reports whether the next question will be put to anybody.
func (d *Dialogue) asks() bool { return d.answers != nil && d.err == nil }

// optionally asks questions that may go unanswered: it is no error for the input to end among them.
func (d *Dialogue) optionally(ask func()) {
	if d.err == nil {
		ask()
		d.err = nil
	}
}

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
	if !d.asks() {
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
	yes, _ := d.confirmOrAccept(question, proposed)
	return yes
}

// confirmOrAccept also reports whether the answer was left empty, which accepts the proposal.
func (d *Dialogue) confirmOrAccept(question string, proposed bool) (yes, accepted bool) {
	hint := " [y/N]"
	if proposed {
		hint = " [Y/n]"
	}
	for {
		switch strings.ToLower(d.ask(question+hint, "")) {
		case "":
			return proposed, true
		case "y", "yes":
			return true, false
		case "n", "no":
			return false, false
		}
		d.say("Please answer y or n.")
	}
}

// askUntilValid repeats a question until parse accepts the answer. parse must accept proposed, or the loop never ends
// once no more answers can be read.
func (d *Dialogue) askUntilValid(question, proposed string, parse func(string) (string, error)) string {
	for {
		value, err := parse(d.ask(question, proposed))
		if err == nil {
			return value
		}
		d.say("%v.", err)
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
