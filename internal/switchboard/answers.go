package switchboard

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/switchboard/route"
)

// A person can see a prompt and reply before the store has recorded the prompt as posted. The reply waits up to
// promptLimit for that record.
const (
	promptLimit = 2 * time.Second
	promptPoll  = 20 * time.Millisecond
)

// prepareAnswer reports whether the message is used up as a reply to a persona's open question or request for permission.
// Any other message goes on to be routed, perhaps with a hint to its sender.
func (in *ingestion) prepareAnswer(ctx context.Context, plain chat.PlainText) (bool, error) {
	// An answer comes here again after an edit, or after a crash between the decision and the end of its ingestion.
	wasAnswer, err := in.sb.Store.IsAnswer(ctx, in.Key)
	if wasAnswer && in.isRevision() && !in.EditedAt.IsZero() {
		in.notifyOnce(in.Key+" edited answer", "Your answer had been passed on before your edit. Send the change as a new message.")
	}
	if wasAnswer || in.isRevision() || err != nil {
		return wasAnswer, err
	}
	prompts, err := in.promptsSeen(ctx)
	if len(prompts) == 0 || err != nil {
		return false, err
	}
	choice, _, err := in.applyRules(ctx, plain)
	if err != nil {
		return false, err
	}
	prompts = slices.DeleteFunc(prompts, func(prompt store.OpenPrompt) bool { return in.isForAnother(prompt, choice) })
	if len(prompts) == 0 {
		return false, nil
	}
	words := strings.TrimSpace(cmp.Or(choice.Text, plain.Text))
	prompt := in.promptMeant(prompts)
	if !prompt.Request.IsQuestion() {
		// A background task's request stays open while the persona goes on, and a "yes" may then be for what it has said since.
		hasSpokenSince, err := in.sb.Store.HasAnsweredSince(ctx, prompt.Post)
		if err != nil || hasSpokenSince && !in.repliesTo(prompt.Post) {
			return false, err
		}
		return in.replyToPermission(prompt, choice, words), nil
	}
	return in.replyToQuestion(ctx, prompt, choice, plain.Speaker, words), nil
}

// promptsSeen returns the prompts of open requests that stood in the message's place when it was written.
func (in *ingestion) promptsSeen(ctx context.Context) ([]store.OpenPrompt, error) {
	deadline := time.Now().Add(promptLimit)
	for {
		prompts, err := in.sb.Store.OpenPrompts(ctx)
		prompts = slices.DeleteFunc(prompts, func(prompt store.OpenPrompt) bool { return !in.sharesChannel(prompt.Post) })
		isOnItsWay := func(prompt store.OpenPrompt) bool { return prompt.Post.State == store.Pending && prompt.Post.Unsure }
		if !slices.ContainsFunc(prompts, isOnItsWay) || time.Now().After(deadline) || ctx.Err() != nil {
			return slices.DeleteFunc(prompts, func(prompt store.OpenPrompt) bool {
				return !in.follows(prompt.Post) || !in.sharesThread(prompt.Post)
			}), err
		}
		pause(ctx, promptPoll)
	}
}

// sharesChannel reports whether the message and the post are in the same channel. For direct messages it also compares
// the bot, because a service may give a person's direct messages the same id with every bot. The post may be addressed
// to the sender's user id in place of the channel's id.
func (in *ingestion) sharesChannel(post store.OutboundPost) bool {
	isSame := post.Place.WithoutThread() == in.Place.WithoutThread()
	if !in.Direct {
		return isSame
	}
	isToSender := post.Place.Service == in.service && post.Place.Channel == in.User
	return post.Persona == in.By && (isSame || isToSender)
}

// sharesThread reports whether the message is in the post's thread, or replies to the post. A direct message at the top
// level counts as being in every thread of those direct messages.
func (in *ingestion) sharesThread(post store.OutboundPost) bool {
	isTopLevelDirect := in.Direct && in.Place.Thread == in.ID
	return post.Place.Thread == in.Place.Thread || isTopLevelDirect || in.repliesTo(post)
}

// sharesIDs reports whether the message and the post are numbered in one sequence.
func (in *ingestion) sharesIDs(post store.OutboundPost) bool {
	return !in.OwnID || post.Persona == in.By
}

// follows reports whether the message was written after the post was sent. It compares ids where it can, since those
// grow within a channel. The message's time comes from the service's clock, and may be in whole seconds.
func (in *ingestion) follows(post store.OutboundPost) bool {
	switch {
	case post.State != store.Posted:
		return false
	case in.sharesIDs(post):
		return cmp.Or(cmp.Compare(len(in.ID), len(post.ChatID)), cmp.Compare(in.ID, post.ChatID)) > 0
	}
	return in.At.After(post.Made)
}

// repliesTo reports whether the message quotes the post, or is in the thread that hangs from it.
func (in *ingestion) repliesTo(post store.OutboundPost) bool {
	if in.Quoted != nil {
		return in.sharesIDs(post) && in.Quoted.ID == post.ChatID
	}
	return in.Place.Thread == post.ChatID
}

// isForAnother reports whether the message is addressed to a person, or to a persona other than the one that asks.
func (in *ingestion) isForAnother(prompt store.OpenPrompt, choice route.Choice) bool {
	if choice.Rule == route.Direct {
		return false
	}
	if choice.Rule <= route.Thread {
		// A persona that has no bot of its own asks through another's.
		isThroughBot := choice.Rule != route.Prefix && choice.To[0] == prompt.Post.Persona
		return len(choice.To) > 1 || choice.To[0] != prompt.Persona && !isThroughBot
	}
	return len(in.Mentions) > 0 || in.Quoted != nil
}

// promptMeant returns the prompt that the message replies to, or else the first open question, or else the first prompt.
func (in *ingestion) promptMeant(prompts []store.OpenPrompt) store.OpenPrompt {
	if i := slices.IndexFunc(prompts, func(prompt store.OpenPrompt) bool { return in.repliesTo(prompt.Post) }); i >= 0 {
		return prompts[i]
	}
	if i := slices.IndexFunc(prompts, store.OpenPrompt.AwaitsWords); i >= 0 {
		return prompts[i]
	}
	return prompts[0]
}

// isOnlyWords reports whether the message has nothing that an answer could not carry, such as a file or a quote of another post.
func (in *ingestion) isOnlyWords(prompt store.OpenPrompt) bool {
	quotesOther := in.Quoted != nil && !in.repliesTo(prompt.Post)
	return len(in.Files) == 0 && len(in.Forwarded) == 0 && in.Unreadable == "" && !quotesOther
}

// isSlashCommand tells "/review now" from a path such as "/srv/data".
func isSlashCommand(words string) bool {
	name, hasSlash := strings.CutPrefix(strings.Fields(words)[0], "/")
	return hasSlash && !strings.ContainsAny(name, "/.")
}

// replyToPermission points the sender to the buttons. It reports true for a bare yes, which would mean nothing to the persona later.
func (in *ingestion) replyToPermission(prompt store.OpenPrompt, choice route.Choice, words string) bool {
	isAssent := approval.IsBareAssent(words) && in.isOnlyWords(prompt)
	hintID := prompt.Post.ID
	if isAssent {
		hintID = in.Key // a message that goes no further always gets a reply
	}
	switch {
	case !isAssent && choice.Rule > route.Thread:
		// This is talk in a group, and need not be about the request.
	case in.people.role(in.User) != message.Owner:
		in.notifyOnce(hintID+in.User+" hint", "Only an owner can allow or deny "+prompt.Persona+"'s request, with its buttons.")
	default:
		in.notifyOnce(hintID+" hint", "Words do not decide "+prompt.Persona+"'s request: press one of its buttons. "+
			"To change course, press Deny: "+prompt.Persona+" reads your words after that.")
	}
	return isAssent
}

// replyToQuestion reports whether the persona has taken the words as its answer.
func (in *ingestion) replyToQuestion(ctx context.Context, prompt store.OpenPrompt, choice route.Choice, speaker, words string) bool {
	mayBeForOthers := choice.MayBeForOthers && in.Quoted == nil
	switch {
	case in.people.role(in.User) != message.Owner:
		in.notifyOnce(prompt.Post.ID+in.User, "Only an owner can answer "+prompt.Persona+"'s question.")
		return false
	case words == "" || isSlashCommand(words) || !in.isOnlyWords(prompt) || !prompt.AwaitsWords() || mayBeForOthers:
		in.notifyOnce(prompt.Post.ID, "That was not taken as the answer, and "+prompt.Persona+" still has a question open. "+
			"Press one of its buttons, or reply with words alone.")
		return false
	}
	// Unlike a command, the answer is given before the message is stored as ingested. So neither a crash nor a question that
	// has just closed can lose the words, and the sender's next message finds this question answered.
	refusal := in.sb.Execute(ctx, command.Command{
		Verb:  command.Decide,
		By:    cmp.Or(message.SafeName(speaker), in.User),
		Reply: approval.Reply{Request: prompt.Request.ID, Question: prompt.Question, Answers: []string{words}, Source: in.Key},
	})
	switch {
	case refusal != "" && len(choice.To) > 0:
		in.notify(in.By, prompt.Persona+"'s question could no longer take an answer, so this goes on as an ordinary message.")
	case refusal != "":
		in.notify(in.By, prompt.Persona+"'s question could no longer take an answer. To pass this on, send it again after `!"+prompt.Persona+"`.")
	case prompt.Decision.Unanswered(prompt.Request) > 1:
		in.notify(in.By, approval.StillOpen)
	}
	return refusal == ""
}

// notifyOnce is like notify, but posts only the first notice about a subject.
func (in *ingestion) notifyOnce(subject, text string) {
	notice := in.notice(in.By, text)
	notice.ID = digest("hint " + subject)
	in.result.Notices = append(in.result.Notices, notice)
}
