package switchboard

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/switchboard/route"
)

// staleAfter is how old a command may be. What was right for a moment in the past may be wrong now.
const staleAfter = 2 * time.Minute

// prepareCommand reports whether the message is a command for Pantheon itself. The message is stored as ingested
// before the command is carried out, so that no command is carried out twice.
func (in *ingestion) prepareCommand(ctx context.Context, plain chat.PlainText) (bool, error) {
	parsed, isCommand := command.Pressed(in.Button)
	if in.Button == "" {
		choice, _, err := in.applyRules(ctx, plain)
		if err != nil {
			return false, err
		}
		text := cmp.Or(choice.Text, plain.Text)
		parsed, isCommand = command.Parse(text, in.config.Names())
		if !isCommand {
			return false, nil
		}
		if choice.Rule <= route.Thread && len(choice.To) == 1 {
			parsed.Addressed = choice.To[0]
		}
	}
	if !isCommand {
		return true, nil // a button with an unknown value is ignored
	}
	parsed.By = cmp.Or(message.SafeName(plain.Speaker), in.User)
	switch {
	case in.isRevision():
		if !in.EditedAt.IsZero() {
			in.notify(in.By, "An edit gives no command. Send it as a new message.")
		}
		return true, in.cancelEarlier(ctx, "its sender edited it into a command", nil)
	case in.people.role(in.User) != message.Owner:
		in.notify(in.By, "Only an owner can do that.")
	case in.sb.Now().Sub(in.At) > staleAfter:
		in.notify(in.By, "That command was not carried out, as it was sent while Pantheon could not hear. Send it again if you still want it.")
	default:
		in.command = &parsed
		if receipt := parsed.Receipt(); receipt != "" {
			in.notify(in.By, receipt)
		}
	}
	return true, nil
}

// execute carries out the prepared command, and queues its answer.
func (in *ingestion) execute(ctx context.Context) {
	text := in.sb.Execute(ctx, *in.command)
	if text == "" {
		return
	}
	post := in.notice(in.By, text)
	if err := in.sb.Store.EnqueuePost(ctx, time.Now(), post); err != nil {
		in.sb.storeFailed(err)
	}
}
