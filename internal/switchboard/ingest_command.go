package switchboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/panics"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/switchboard/route"
)

// staleAfter is the age beyond which a command is refused. One that was sent during an outage, such as !stop, could
// otherwise hit other work than its sender meant.
const staleAfter = 2 * time.Minute

// prepareCommand reports whether the message is a command for Pantheon itself, or a mistyped one. The message is stored
// as ingested before the command is carried out, so that no command is carried out twice.
func (in *ingestion) prepareCommand(ctx context.Context, plain chat.PlainText) (bool, error) {
	if in.Button != "" {
		pressed, isKnown := command.Pressed(in.Button)
		if !isKnown {
			return true, nil
		}
		return true, in.admitCommand(ctx, pressed, plain)
	}
	choice, _, err := in.applyRules(ctx, plain)
	if err != nil {
		return false, err
	}
	text := cmp.Or(choice.Text, plain.Text)
	parsed, isCommand := command.Parse(text, in.config.Names())
	if !isCommand {
		parsed, isCommand = in.parseSlash(text, choice)
	}
	if !isCommand {
		// A persona's display name, with nothing after it, may look like a mistyped command.
		isOnlyName := choice.Rule == route.Prefix && text == plain.Text
		return !isOnlyName && in.suggestCommand(text), nil
	}
	if choice.Rule <= route.Thread && len(choice.To) == 1 {
		parsed.Addressed = choice.To[0]
		parsed.Source.MayLackBot = choice.Rule == route.Prefix
	}
	return true, in.admitCommand(ctx, parsed, plain)
}

// parseSlash reads a command from a bot's menu. It leaves alone one that is for somebody else's bot, and one that the
// persona lists as its own.
func (in *ingestion) parseSlash(text string, choice route.Choice) (command.Command, bool) {
	_, hasMenu := in.bot.(chat.MenuBot)
	parsed, handle, isCommand := command.ParseSlash(text, in.config.Names())
	isForOtherBot := handle != "" && !slices.ContainsFunc(in.bots, func(bot store.Bot) bool { return bot.Handle == handle })
	isPersonas := slices.ContainsFunc(choice.To, func(name string) bool { return in.persona(name).HasCommand(string(parsed.Verb)) })
	return parsed, hasMenu && isCommand && !isForOtherBot && !isPersonas
}

// suggestCommand reports whether an owner has mistyped a command, and if so tells them.
func (in *ingestion) suggestCommand(text string) bool {
	if in.people.role(in.User) != message.Owner || in.isRevision() || len(in.Files) > 0 {
		return false
	}
	suggestion := command.Suggest(text, in.config.Names())
	if suggestion != "" {
		in.notify(in.By, suggestion)
	}
	return suggestion != ""
}

// admitCommand sets in.command, unless the command is refused or only leads to buttons.
func (in *ingestion) admitCommand(ctx context.Context, given command.Command, plain chat.PlainText) error {
	given.By = cmp.Or(message.SafeName(plain.Speaker), in.User)
	given.User = in.User
	given.Source.Place = in.Place
	given.Source.BeginsThread = in.Place.Thread == in.ID
	if in.Direct {
		given.Source.DirectTo = in.By
	}
	offer, buttons := given.Offer(time.Now())
	switch {
	case in.isRevision():
		if !in.EditedAt.IsZero() {
			in.notify(in.By, "An edit gives no command. Send it as a new message.")
		}
		return in.cancelEarlier(ctx, "its sender edited it into a command", nil)
	case in.people.role(in.User) != message.Owner && given.WhyNotForGuests() != "":
		in.notify(in.By, given.WhyNotForGuests())
	case in.sb.Now().Sub(in.At) > staleAfter:
		in.notify(in.By, "That command was not carried out, as it was sent while Pantheon could not hear. Send it again if you still want it.")
	case offer != "":
		post := in.answerTo(given, offer)
		post.Buttons = buttons
		in.result.Notices = append(in.result.Notices, post)
	default:
		in.command = &given
		if receipt := given.Receipt(); receipt != "" {
			in.result.Notices = append(in.result.Notices, in.answerTo(given, receipt))
		}
	}
	return nil
}

// answerTo returns the post that answers a command. In a channel, any bot may have received the command first, so the
// addressed persona's bot answers, if it is there and works.
func (in *ingestion) answerTo(given command.Command, text string) store.OutboundPost {
	post := in.notice(in.By, text)
	conn := in.sb.connOf(given.Addressed, in.service)
	if in.Direct || given.Addressed == in.By || given.Source.MayLackBot || conn == nil || conn.unhealthy() {
		return post
	}
	post.Persona = given.Addressed
	if in.OwnID {
		post.ReplyTo = ""
	}
	return post
}

// execute carries out the prepared command, and queues its answer.
func (in *ingestion) execute(ctx context.Context) {
	var text string
	err := panics.Contain(in.sb.Log, func() error {
		text = in.sb.Execute(ctx, *in.command)
		return nil
	})
	if err != nil {
		text = fmt.Sprintf("Not done: %v.", err)
	}
	if text == "" {
		return
	}
	if err := in.sb.Store.EnqueuePost(ctx, time.Now(), in.answerTo(*in.command, text)); err != nil {
		in.sb.storeFailed(err)
	}
}
