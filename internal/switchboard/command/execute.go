package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/control"
	"pantheon/internal/persona"
)

const help = `Owners can write these. NAME may be left out where a persona is being addressed.

- ` + "`!status`, `!jobs`" + `: each persona's state and warnings; the jobs
- ` + "`!peek NAME`" + `: what its pane shows
- ` + "`!keys NAME Down Enter`" + `: answer the dialog that was just shown
- ` + "`!stop NAME`" + `: stop its turn
- ` + "`!restart NAME`, `!fresh NAME`" + `: a new process; and a new conversation
- ` + "`!compact NAME`" + `: summarise its conversation
- ` + "`!approve ID`, `!deny ID WHY`, `!answer ID WORDS`" + `: decide a request without its buttons`

const (
	readyLimit = 2 * time.Minute
	// keyLag is how long a key takes to show.
	keyLag = time.Second
)

// Reports is what the commands read.
type Reports interface {
	Status(ctx context.Context) (control.Status, error)
	Jobs(ctx context.Context, caller string) ([]control.Job, error)
}

// Personas is what the commands act on.
type Personas interface {
	Command(ctx context.Context, caller, name string, verb control.Verb) (control.Done, error)
	Decide(ctx context.Context, by string, reply approval.Reply) (control.Done, error)
	// Peek returns a pane's text, and a stamp that changes with the dialog on it.
	Peek(ctx context.Context, name string) (text, stamp string, err error)
	// PressKeys refuses if the stamp is no longer the pane's.
	PressKeys(ctx context.Context, name, stamp string, keys []string) error
}

// Commands carries out commands. It is safe for concurrent use.
type Commands struct {
	Reports  Reports
	Personas Personas
	shown    sync.Map // the stamp of the last peek, by owner and persona
}

// Execute returns what to say, in Markdown.
func (c *Commands) Execute(ctx context.Context, command Command, zone *time.Location) string {
	text, err := c.carryOut(ctx, command, zone)
	if err != nil {
		return "Not done: " + strings.TrimSuffix(err.Error(), ".") + "."
	}
	return text
}

func (c *Commands) carryOut(ctx context.Context, command Command, zone *time.Location) (string, error) {
	name := command.Persona()
	switch {
	case command.Verb == Help:
		return help, nil
	case command.Verb == Decide:
		done, err := c.Personas.Decide(ctx, command.By, command.Reply)
		return done.Note, err
	case command.Verb != Keys && len(command.Words) > 0:
		return "", fmt.Errorf("there is no persona %q: `!status` lists them", strings.Join(command.Words, " "))
	case command.Verb == Status:
		return c.status(ctx, command.Named)
	case command.Verb == Jobs:
		return c.jobs(ctx, command.Named, zone)
	case name == "":
		return "", fmt.Errorf("say which persona, as in `!%s NAME`", command.Verb)
	case command.Verb == Keys:
		if err := c.press(ctx, command); err != nil {
			return "", err
		}
		fallthrough
	case command.Verb == Peek:
		text, stamp, err := c.Personas.Peek(ctx, name)
		c.shown.Store([2]string{command.By, name}, stamp)
		return name + " shows:\n\n" + approval.Fence(text), err
	}
	verb := map[Verb]control.Verb{Stop: control.Interrupt, Restart: control.Restart, Fresh: control.RestartFresh, Compact: control.Compact}[command.Verb]
	done, err := c.Personas.Command(ctx, "", name, verb)
	if err != nil || done.Note != "" && command.Verb != Fresh {
		return done.Note + ".", err
	}
	for began := time.Now(); c.state(ctx, name) == persona.StatusStarting && time.Since(began) < readyLimit && ctx.Err() == nil; {
		time.Sleep(keyLag / 4)
	}
	text, err := c.status(ctx, name)
	return strings.TrimSpace(done.Note + "\n" + text), err
}

func (c *Commands) state(ctx context.Context, name string) persona.Status {
	status, _ := c.Reports.Status(ctx) // the report that follows has any error
	if i := slices.IndexFunc(status.Personas, func(p control.Persona) bool { return p.Name == name }); i >= 0 {
		return status.Personas[i].State
	}
	return ""
}

func (c *Commands) press(ctx context.Context, command Command) error {
	keys, err := keysOf(command.Words)
	if err != nil {
		return err
	}
	stamp, _ := c.shown.LoadAndDelete([2]string{command.By, command.Persona()})
	seen, _ := stamp.(string)
	if err := c.Personas.PressKeys(ctx, command.Persona(), seen, keys); err != nil {
		return err
	}
	time.Sleep(keyLag)
	return nil
}

// keysOf lets a key that may close a dialog come only last, so that no key lands on what comes next.
func keysOf(words []string) ([]string, error) {
	const maxKeys = 10
	moving, closing := []string{"Up", "Down", "Left", "Right", "Tab", "Space"}, strings.Fields("Enter Escape 1 2 3 4 5 6 7 8 9 y n")
	refusal := errors.New("give up to ten of Up, Down, Left, Right, Tab and Space, and last perhaps Enter, Esc, y, n or a digit")
	var keys []string
	for i, word := range words {
		known := moving
		if i == len(words)-1 {
			known = slices.Concat(moving, closing)
		}
		at := slices.IndexFunc(known, func(key string) bool {
			return strings.EqualFold(key, word) || key == "Escape" && strings.EqualFold(word, "esc")
		})
		if at < 0 {
			return nil, refusal
		}
		keys = append(keys, known[at])
	}
	if len(keys) == 0 || len(keys) > maxKeys {
		return nil, refusal
	}
	return keys, nil
}

func (c *Commands) status(ctx context.Context, only string) (string, error) {
	status, err := c.Reports.Status(ctx)
	var lines, warnings []string
	for _, p := range status.Personas {
		if cmp.Or(only, p.Name) != p.Name {
			continue
		}
		lines = append(lines, fmt.Sprintf("**%s** is %s, with %d queued. %s.", p.Name, p.State, p.Queued, p.Usage))
		for _, warning := range p.Warnings {
			if !slices.Contains(warnings, warning.Text) {
				warnings = append(warnings, warning.Text)
			}
		}
	}
	return strings.Join(append([]string{"\n" + strings.Join(lines, "\n")}, warnings...), "\n\n"), err
}

func (c *Commands) jobs(ctx context.Context, only string, zone *time.Location) (string, error) {
	jobs, err := c.Reports.Jobs(ctx, "")
	var text string
	for _, job := range jobs {
		if next := "not again"; cmp.Or(only, job.Persona) == job.Persona {
			if !job.Next.IsZero() {
				next = "next " + job.Next.In(zone).Format("Mon Jan 2 15:04")
			}
			text += fmt.Sprintf("\n- %s `%s` (`%s`): %s", job.Persona, job.Name, job.Schedule, next)
		}
	}
	if text == "" {
		return "There is no job.", err
	}
	return "The jobs:\n" + text, err
}
