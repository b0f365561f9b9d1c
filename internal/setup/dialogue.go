package setup

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Mistake is an error in what was asked for.
type Mistake struct{ error }

// Dialogue asks a person. After the input has ended, every answer is the proposed one, and err is set.
type Dialogue struct {
	answers *bufio.Scanner // nil if every proposal is accepted
	out     io.Writer
	err     error
}

// NewDialogue asks on out and reads from in, unless acceptAll is set.
func NewDialogue(in io.Reader, out io.Writer, acceptAll bool) *Dialogue {
	if acceptAll {
		return &Dialogue{out: out}
	}
	return &Dialogue{answers: bufio.NewScanner(in), out: out}
}

func (d *Dialogue) say(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

func (d *Dialogue) ask(question, proposed string) string {
	if d.answers == nil || d.err != nil {
		return proposed
	}
	fmt.Fprintf(d.out, "%s: ", question)
	if !d.answers.Scan() {
		d.say("")
		d.err = Mistake{errors.New("the input ended before the last question, so nothing was written: use --yes in a script")}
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
