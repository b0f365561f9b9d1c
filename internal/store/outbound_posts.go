package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// OutboundKind says why a bot speaks.
type OutboundKind string

// The kinds of saying.
const (
	Reply     OutboundKind = "reply"   // a message's outcome, to its asker
	Report    OutboundKind = "report"  // a job's
	Requested OutboundKind = "request" // by `pantheon post`
	Delay     OutboundKind = "delay"   // why a message is still queued
	Notice    OutboundKind = "notice"  // anything else that Pantheon says
	Ask       OutboundKind = "ask"     // an agent's request, to an owner
	Alert     OutboundKind = "alert"   // a trouble, to an owner, by whichever bot can
	Relay     OutboundKind = "relay"   // what another bot was not allowed to tell that person
)

// KindOfAnswer is the kind of the post that takes an answer to an origin in a chat.
func KindOfAnswer(route message.Route) OutboundKind {
	if route == message.ToReport {
		return Report
	}
	return Reply
}

// IsPersonas is false for Pantheon's own words.
func (k OutboundKind) IsPersonas() bool { return k == Reply || k == Report || k == Requested }

// OutboundState is how far a saying has come.
type OutboundState string

// A saying is unsaid, and then in one of the other states for good.
const (
	Pending OutboundState = "waiting"
	Posted  OutboundState = "posted"
	Refused OutboundState = "refused"
	Dropped OutboundState = "dropped"
)

// OutboundPost is a post that a persona's bot owes to a chat.
type OutboundPost struct {
	chat.Post
	Kind     OutboundKind
	Persona  string
	Message  message.ID // that it is about, if any
	Asker    string     // the user who sent that
	Request  string     // that it puts to a person, if any
	Replaces string     // the saying whose buttons it takes away
	ChatID   string     // of its last part, once that is posted
	State    OutboundState
	Reason   string
}

const selectOutbound = "SELECT id, kind, persona, message, place, reply_to, asker, added_at, state, reason, part, unsure, request, buttons, chat_id, replaces, file, text FROM sayings "

func outboundFields(s *OutboundPost) []any {
	return []any{
		&s.ID, &s.Kind, &s.Persona, &s.Message, textual{&s.Place}, &s.ReplyTo, &s.Asker, millis{&s.Made},
		&s.State, &s.Reason, &s.Part, &s.Unsure, &s.Request, document[[]approval.Button]{&s.Buttons}, &s.ChatID, &s.Replaces, &s.File, &s.Text,
	}
}

func (t *tx) enqueuePost(s OutboundPost) {
	buttons, _ := json.Marshal(s.Buttons) // strings always encode
	t.exec(`INSERT OR IGNORE INTO sayings (id, kind, persona, message, place, reply_to, asker, added_at, request, buttons, replaces, file, text)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, cmp.Or(s.ID, string(message.NewID())), s.Kind, s.Persona, s.Message, s.Place.String(),
		s.ReplyTo, s.Asker, t.now, s.Request, string(buttons), s.Replaces, s.File, s.Text)
	t.touch(s.Persona)
}

// EnqueuePost adds a saying, unless its id is known.
func (s *Store) EnqueuePost(ctx context.Context, now time.Time, saying OutboundPost) error {
	return s.transact(ctx, now, func(t *tx) { t.enqueuePost(saying) })
}

// OutboundPost returns one saying.
func (s *Store) OutboundPost(ctx context.Context, id string) (OutboundPost, error) {
	found, err := collect(ctx, s.db, outboundFields, selectOutbound+"WHERE id = ?", id)
	if err != nil || len(found) == 0 {
		return OutboundPost{}, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}

// PendingPosts returns the oldest waiting saying of each persona for each channel, oldest first.
func (s *Store) PendingPosts(ctx context.Context) ([]OutboundPost, error) {
	return collect(ctx, s.db, outboundFields, selectOutbound+`WHERE seq IN (SELECT min(seq) FROM sayings WHERE state = 'waiting'
		GROUP BY persona, substr(place, 1, instr(place || '/', '/') - 1)) ORDER BY seq`)
}

// Progress records a saying's bot and place, its next part, and whether that may have been sent.
// thread is the one that the last part began, if any.
func (s *Store) Progress(ctx context.Context, now time.Time, saying OutboundPost, thread place.Place) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec("UPDATE sayings SET persona = ?, place = ?, part = ?, unsure = ? WHERE id = ?",
			saying.Persona, saying.Place.String(), saying.Part, saying.Unsure, saying.ID)
		t.touch(saying.Persona)
		t.begin(thread, saying.Persona)
	})
}

func (t *tx) begin(thread place.Place, persona string) {
	if thread.Thread != "" {
		t.exec("INSERT OR IGNORE INTO threads (place, owner, at) VALUES (?, ?, ?)", thread.String(), persona, time.UnixMilli(t.now).UnixMicro())
	}
}

// PostResult is what follows when a saying ends.
type PostResult struct {
	Thread   place.Place // that its last part began
	User     string      // the bot that posted it
	Mentions []Mention
	// These tell people and the persona of a refusal.
	Sayings  []OutboundPost
	Messages []message.Message
}

// EndPost records a saying's last state and reason, with what follows from them.
func (s *Store) EndPost(ctx context.Context, now time.Time, saying OutboundPost, ending PostResult) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec("UPDATE sayings SET state = ?, reason = ?, chat_id = ? WHERE id = ?", saying.State, saying.Reason, saying.ChatID, saying.ID)
		t.touch(saying.Persona)
		t.begin(ending.Thread, saying.Persona)
		t.mention(ending.Mentions)
		own := saying.Kind.IsPersonas()
		switch {
		case saying.State == Posted && own:
			t.step(saying.Message, "posted to "+saying.Place.String())
			said := chat.Inbound{Key: "said:" + saying.ID, Place: saying.Place, At: now, User: ending.User, FromBot: true, Text: saying.Text}
			t.receive(Inbound{Inbound: said, By: saying.Persona}, false)
		case saying.Reason != "" && own:
			t.step(saying.Message, "not posted: "+saying.Reason)
		}
		for _, next := range ending.Sayings {
			t.enqueuePost(next)
		}
		for _, m := range ending.Messages {
			t.add(m)
		}
	})
}
