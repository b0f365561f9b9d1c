package command

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/control"
)

// help is the answer to !help.
const help = "Owners can write these. NAME may be left out where a persona is being addressed.\n\n" +
	"- `!stop NAME`: end its turn\n" +
	"- `!cancel`: take back your waiting messages, which guests can do too\n" +
	"- `!cancel all NAME`, `!cancel ID`: cancel anybody's\n" +
	"- `!btw QUESTION`: get an answer on the side, while it works\n" +
	"- `!status`, `!usage`: each persona's state and warnings; what is left of the subscription\n" +
	"- `!jobs`, and `!jobs pause JOB`, `resume`, `edit`, `run` or `rm`: list or manage the jobs\n" +
	"- `!model NAME`, `!model NAME sonnet`: show or change its model\n" +
	"- `!login SERVER`: sign in to an MCP server, in direct messages\n" +
	"- `!peek NAME`: what its screen shows\n" +
	"- `!keys NAME Down Enter`: answer the dialog that was just shown\n" +
	"- `!restart NAME`: restart it with its conversation\n" +
	"- `!fresh NAME`: restart it with a new conversation\n" +
	"- `!compact NAME`: summarise its conversation\n" +
	"- `!approve ID`, `!deny ID WHY`, `!answer ID WORDS`: decide a request without its buttons"

// Reports is what the commands ask about all personas at once.
type Reports interface {
	Status(ctx context.Context) (control.Status, error)
	JobControl
	UsageReports
	Cancel(ctx context.Context, request control.Cancel) (control.Cancelled, error)
}

// Personas is what the commands act on.
type Personas interface {
	Command(ctx context.Context, caller, name string, verb control.Verb) (control.Done, error)
	Decide(ctx context.Context, by string, reply approval.Reply) (control.Done, error)
	InterruptFromChat(ctx context.Context, name, by string) (control.Stopped, error)
	AskAside(ctx context.Context, name, thread, question string) (string, error)
	Models
	// Peek returns a pane's text, and a stamp that changes with the dialog on it.
	Peek(ctx context.Context, name string) (text, stamp string, err error)
	// PressKeys refuses if the stamp is no longer the pane's.
	PressKeys(ctx context.Context, name, stamp string, keys []string) error
}

// Commands carries out commands. It is safe for concurrent use.
type Commands struct {
	Reports   Reports
	Personas  Personas
	SignIns   SignIns
	shown     sync.Map // the stamp of the last peek, by peekKey
	confirmed sync.Map // the set of confirmations that have been used
}

// Execute carries out a command, and returns the answer to post, in Markdown. It is empty if there is nothing to add.
func (c *Commands) Execute(ctx context.Context, command Command, zone *time.Location) string {
	text, err := c.carryOut(ctx, command, zone)
	if err != nil {
		return "Not done: " + strings.TrimSuffix(err.Error(), ".") + "."
	}
	return text
}

// carryOut has one case for each verb.
func (c *Commands) carryOut(ctx context.Context, command Command, zone *time.Location) (string, error) {
	if err := c.useConfirmation(command); err != nil {
		return "", err
	}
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
		return c.jobs(ctx, command, zone)
	case Usage:
		return c.usage(ctx, command, zone)
	case Model:
		return c.model(ctx, command)
	case Login:
		return c.login(ctx, command)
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
		return c.stop(ctx, command)
	case Cancel:
		return c.cancel(ctx, command)
	case Aside:
		return c.askAside(ctx, command)
	case Restart:
		return c.restart(ctx, command, control.Restart, "after a restart")
	case Fresh:
		return c.restart(ctx, command, control.RestartFresh, "with a new conversation")
	case Compact:
		note, err := c.controlPersona(ctx, command, control.Compact)
		return note + ".", err
	case Menu:
		// Offer answers a valid /pantheon with buttons, so only one with a missing or unknown persona gets here.
		return "", command.checkOnlyPersona()
	}
	return "", fmt.Errorf("there is no command %q: `!help` lists them", command.Verb)
}

// checkNoWords is for a verb that takes only a persona's name, so that any other word must be a wrong name.
func (c Command) checkNoWords() error {
	if len(c.Words) > 0 {
		return fmt.Errorf("there is no persona %q: `!status` lists them", strings.Join(c.Words, " "))
	}
	return nil
}

func (c Command) checkHasPersona() error {
	switch {
	case c.Persona() != "":
		return nil
	case c.Verb == Menu:
		return fmt.Errorf("say which persona, as in `/%s NAME`", c.Verb)
	}
	return fmt.Errorf("say which persona, as in `!%s NAME`", c.Verb)
}

// checkOnlyPersona is for a verb that needs a persona and takes nothing else.
func (c Command) checkOnlyPersona() error {
	if err := c.checkNoWords(); err != nil {
		return err
	}
	return c.checkHasPersona()
}

// controlPersona sends a verb to a persona, and returns the note that comes back.
func (c *Commands) controlPersona(ctx context.Context, command Command, verb control.Verb) (string, error) {
	if err := command.checkOnlyPersona(); err != nil {
		return "", err
	}
	done, err := c.Personas.Command(ctx, "", command.Persona(), verb)
	return done.Note, err
}
