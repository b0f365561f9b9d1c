package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/control"
	"pantheon/internal/persona"
)

// help is the answer to !help.
const help = `Owners can write these. NAME may be left out where a persona is being addressed.

- ` + "`!status`, `!jobs`" + `: each persona's state and warnings; the jobs
- ` + "`!peek NAME`" + `: what its pane shows
- ` + "`!keys NAME Down Enter`" + `: answer the dialog that was just shown
- ` + "`!stop NAME`" + `: stop its turn
- ` + "`!restart NAME`, `!fresh NAME`" + `: a new process; and a new conversation
- ` + "`!compact NAME`" + `: summarise its conversation
- ` + "`!approve ID`, `!deny ID WHY`, `!answer ID WORDS`" + `: decide a request without its buttons`

const (
	// readyLimit is how long a command waits for a persona to finish starting.
	readyLimit = 2 * time.Minute
	// keyLag is how long a pressed key takes to show in the pane.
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
	shown    sync.Map // the stamp of the last peek, by peekKey
}

// Execute carries out a command, and returns the answer to post, in Markdown.
func (c *Commands) Execute(ctx context.Context, command Command, zone *time.Location) string {
	text, err := c.carryOut(ctx, command, zone)
	if err != nil {
		return "Not done: " + strings.TrimSuffix(err.Error(), ".") + "."
	}
	return text
}

// carryOut has one case for each verb.
func (c *Commands) carryOut(ctx context.Context, command Command, zone *time.Location) (string, error) {
	switch command.Verb {
	case Help:
		return help, nil
	case Decide:
		done, err := c.Personas.Decide(ctx, command.By, command.Reply)
		return done.Note, err
	case Status:
		if err := command.checkNoWords(); err != nil {
			return "", err
		}
		return c.status(ctx, command.Named)
	case Jobs:
		if err := command.checkNoWords(); err != nil {
			return "", err
		}
		return c.jobs(ctx, command.Named, zone)
	case Peek:
		if err := command.checkOnlyPersona(); err != nil {
			return "", err
		}
		return c.peek(ctx, command)
	case Keys:
		if err := c.pressKeys(ctx, command); err != nil {
			return "", err
		}
		return c.peek(ctx, command)
	case Stop:
		return c.controlPersona(ctx, command, control.Interrupt)
	case Restart:
		return c.controlPersona(ctx, command, control.Restart)
	case Fresh:
		return c.controlPersona(ctx, command, control.RestartFresh)
	case Compact:
		return c.controlPersona(ctx, command, control.Compact)
	default:
		// Parse returns no other verb. The supervisor gets an empty one, and decides what to say.
		var none control.Verb
		return c.controlPersona(ctx, command, none)
	}
}

// checkNoWords is for a verb that takes only a persona's name, so that any other word must be a wrong name.
func (c Command) checkNoWords() error {
	if len(c.Words) > 0 {
		return fmt.Errorf("there is no persona %q: `!status` lists them", strings.Join(c.Words, " "))
	}
	return nil
}

func (c Command) checkHasPersona() error {
	if c.Persona() == "" {
		return fmt.Errorf("say which persona, as in `!%s NAME`", c.Verb)
	}
	return nil
}

// checkOnlyPersona is for a verb that needs a persona and takes nothing else.
func (c Command) checkOnlyPersona() error {
	if err := c.checkNoWords(); err != nil {
		return err
	}
	return c.checkHasPersona()
}

// controlPersona sends a verb to a persona. It answers with the note that comes back, if there is one. Otherwise,
// and always after !fresh, it waits until the persona has started and gives its status.
func (c *Commands) controlPersona(ctx context.Context, command Command, verb control.Verb) (string, error) {
	if err := command.checkOnlyPersona(); err != nil {
		return "", err
	}
	name := command.Persona()
	done, err := c.Personas.Command(ctx, "", name, verb)
	noteIsEnough := done.Note != "" && command.Verb != Fresh
	if err != nil || noteIsEnough {
		return done.Note + ".", err
	}
	c.awaitStarted(ctx, name)
	text, err := c.status(ctx, name)
	return strings.TrimSpace(done.Note + "\n" + text), err
}

func (c *Commands) awaitStarted(ctx context.Context, name string) {
	began := time.Now()
	for c.state(ctx, name) == persona.StatusStarting && time.Since(began) < readyLimit && ctx.Err() == nil {
		time.Sleep(keyLag / 4)
	}
}

func (c *Commands) state(ctx context.Context, name string) persona.Status {
	status, _ := c.Reports.Status(ctx) // the report that follows has any error
	if i := slices.IndexFunc(status.Personas, func(p control.Persona) bool { return p.Name == name }); i >= 0 {
		return status.Personas[i].State
	}
	return ""
}
