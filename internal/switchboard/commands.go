package switchboard

import (
	"cmp"
	"context"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/switchboard/route"
)

// staleAfter is how old a command may be. What was right for a moment in the past may be wrong now.
const staleAfter = 2 * time.Minute

// prepareCommand reports whether the message is for Pantheon itself. It is
// stored as taken before it is carried out, so that it never is twice.
func (in *ingestion) prepareCommand(ctx context.Context, reading chat.PlainText) (bool, error) {
	parsed, isCommand := command.Pressed(in.Button)
	if in.Button == "" {
		choice, _, err := in.applyRules(ctx, reading)
		if err != nil {
			return false, err
		}
		text := cmp.Or(choice.Text, reading.Text)
		if parsed, isCommand = command.Parse(text, in.config.Names()); !isCommand {
			return false, nil
		}
		if choice.Rule <= route.Thread && len(choice.To) == 1 {
			parsed.Addressed = choice.To[0]
		}
	}
	parsed.By = cmp.Or(message.SafeName(reading.Speaker), in.User)
	switch {
	case !isCommand:
	case in.people.role(in.User) != message.Owner:
		in.notify(in.By, "Only an owner can do that.")
	case in.sb.Now().Sub(in.At) > staleAfter:
		in.notify(in.By, "That command was not carried out, as it was sent while Pantheon could not hear. Send it again if you still want it.")
	default:
		if in.command = &parsed; parsed.Receipt() != "" {
			in.notify(in.By, parsed.Receipt())
		}
	}
	return true, nil
}

func (in *ingestion) execute(ctx context.Context) {
	text := in.sb.Execute(ctx, *in.command)
	if text == "" {
		return
	}
	saying := store.OutboundPost{Kind: store.Notice, Persona: in.By, Post: chat.Post{Place: in.Place, ReplyTo: in.ID, Text: message.Notice(text)}}
	if err := in.sb.Store.EnqueuePost(ctx, time.Now(), saying); err != nil {
		in.sb.storeFailed(err)
	}
}
