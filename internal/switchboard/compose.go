package switchboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/route"
	"pantheon/internal/warning"
)

// content is what a chat message holds and points at, as it is passed to the personas.
type content struct {
	// words are the sender's own, without a prefix or a mention that only chose the persona.
	words    string
	files    attachments
	quotes   fetchedQuotes
	contexts map[string]string // by persona
}

// gather looks up each persona's context, and fetches the files of the message and of what it points at.
func (in *ingestion) gather(ctx context.Context, choice route.Choice) (content, error) {
	gathered := content{words: choice.Text, contexts: map[string]string{}}
	if in.Quoted != nil {
		current, err := in.sb.Store.Current(ctx, *in.Quoted)
		if err != nil {
			return gathered, err
		}
		in.Quoted = &current
	}
	lookup, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	var opening *chat.Inbound
	for _, name := range choice.To {
		said, err := in.unreadFor(lookup, name)
		if err != nil {
			return gathered, err
		}
		opening = cmp.Or(opening, said.opening)
		gathered.contexts[name] = in.formatContext(lookup, said)
	}
	slow := time.AfterFunc(in.sb.Timing.Patience, func() { in.explainFiles(ctx, choice.Rule) })
	defer slow.Stop()
	gathered.files = in.fetchFiles(ctx, in.Files, choice.To)
	gathered.quotes = in.fetchQuotes(ctx, in.quotes(opening), choice.To)
	return gathered, nil
}

// prepareMessages adds a message to in.result for each chosen persona, or rewords the one that the persona has.
func (in *ingestion) prepareMessages(ctx context.Context, choice route.Choice, speaker string, location chat.Location, scope message.Scope) error {
	gathered, err := in.gather(ctx, choice)
	if err != nil {
		return err
	}
	refusal := in.reportFailures(gathered, choice.Rule)
	for _, name := range choice.To {
		folder := in.sb.Home.Persona(name)
		queued := store.ChatMessage{
			ChatID:    in.ID,
			Asker:     in.User,
			Overheard: choice.Rule == route.Overheard,
			Refusal:   refusal,
			Message: message.Message{
				ID:        message.NewID(),
				SourceKey: in.sourceKey(name),
				To:        name,
				SentAt:    in.At,
				Note:      in.note(location),
				Scope:     scope,
				From:      message.Sender{Role: in.people.role(in.User), Name: cmp.Or(message.SafeName(speaker), in.User)},
				Origin:    message.Origin{Route: message.ToChat, Address: in.Place.String()},
				Text:      in.body(gathered.words, gathered.files.describe(folder)),
				Quoted:    gathered.quotes.describe(folder),
				Context:   gathered.contexts[name],
			},
		}
		if earlier, has := in.earlierFor(name); has {
			if err := in.reword(ctx, earlier, queued); err != nil {
				return err
			}
			continue
		}
		queued.Cause = message.Cause{Serves: queued.ID, Chain: queued.ID}
		if choice.MayBeForOthers {
			queued.Note += " | it names another person: answer " + message.Silence + " if it is meant for them and not for you"
		}
		in.address(&queued)
		// The thread's first message may have continued another thread's conversation.
		continued, err := in.sb.Store.ConversationKey(ctx, in.Place, name)
		if err != nil {
			return err
		}
		queued.Thread = cmp.Or(continued, queued.Origin.Address)
		in.result.Messages = append(in.result.Messages, queued)
	}
	return nil
}

// reportFailures tells the sender of any part that is missing. If nothing is left to pass on, it returns why.
func (in *ingestion) reportFailures(gathered content, rule route.Rule) (refusal string) {
	failures := slices.Concat(gathered.files.failures(), gathered.quotes.failures())
	if in.Unreadable != "" {
		failures = append(failures, "Pantheon cannot read "+in.Unreadable+", so send that as text or as a file")
	}
	hasFile := len(gathered.files.failures()) < len(gathered.files)
	if gathered.words == "" && !hasFile && len(in.Forwarded) == 0 {
		refusal = cmp.Or(strings.Join(failures, "; "), "it has no text or file that can be passed on")
	}
	switch {
	case rule == route.Overheard && in.Unreadable == "":
		// A channel that is only overheard is not told of each file that fails.
	case rule == route.Overheard && refusal != "":
		in.notify(in.By, "Not passed on: "+refusal+".")
	case refusal == "" && len(failures) > 0:
		in.notify(in.By, "Passed on in part: "+strings.Join(failures, "; ")+".")
	}
	return refusal
}

func (in *ingestion) body(words, files string) string {
	if words == "" && files == "" && len(in.Forwarded) > 0 {
		words = "(The sender passes on what is quoted below, with no words of their own.)"
	}
	if in.Unreadable != "" {
		words += fmt.Sprintf("\n(It also had %s, which Pantheon cannot read. The sender has been told.)", in.Unreadable)
	}
	return strings.TrimSpace(words + "\n" + files)
}

// sourceKey returns the key that keeps this chat message from being queued twice for a persona. Each revision has a key
// of its own, so that an edit can queue a new message.
func (in *ingestion) sourceKey(persona string) string {
	key := persona + "@" + in.Key
	if in.isRevision() {
		key += fmt.Sprint("#", in.Revision)
	}
	return key
}

// address decides where and how a message is answered, and who owns the thread.
func (in *ingestion) address(queued *store.ChatMessage) {
	other := queued.To != in.By
	if other && in.OwnID {
		queued.ChatID = ""
	}
	if conn := in.sb.connOf(queued.To, in.service); other && !queued.Overheard && conn != nil && conn.warns(warning.BadToken) {
		in.notify(in.By, queued.To+"'s bot cannot connect, so its answer may have to wait until an owner has mended its tokens.")
	}
	switch {
	case other && in.Direct:
		// No bot can post in another's direct messages.
		queued.ChatID = ""
		queued.Origin.Address = place.Place{Service: in.service, Channel: in.User}.String()
		in.notify(in.By, queued.To+" will answer in its own direct messages.")
	case queued.Overheard:
		queued.Note += " | said to nobody by name: answer " + message.Silence + " if it needs nothing from you"
	case in.Place.Thread != "" || in.owned:
		in.result.Owner = queued.To
	}
}

// explainFiles tells the sender that the message is waiting for its attachments.
func (in *ingestion) explainFiles(ctx context.Context, rule route.Rule) {
	if rule == route.Overheard {
		return
	}
	notice := in.notice(in.By, "This is waiting because its attachment is still being fetched or transcribed.")
	// A fixed id keeps the notice from being posted again after a restart.
	notice.ID = digest(in.Key)
	_ = in.sb.Store.EnqueuePost(ctx, time.Now(), notice) // the message goes on even without the notice
}

// note tells the persona where the message was written, for the header of its envelope.
func (in *ingestion) note(location chat.Location) string {
	if in.Direct {
		location.Name = "direct message"
	}
	parts := []string{strings.TrimSpace(in.service.Title() + " " + message.SafeName(location.Name)), in.Place.String(), location.Link}
	return strings.TrimSuffix(strings.Join(parts, ", "), ", ")
}
