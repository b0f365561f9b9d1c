package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// OutboundKind says why a bot makes a post.
type OutboundKind string

// The kinds of outbound post.
const (
	Reply        OutboundKind = "reply"         // a message's outcome, to its asker
	Report       OutboundKind = "report"        // a job's outcome
	Requested    OutboundKind = "request"       // by `pantheon post`
	Delay        OutboundKind = "delay"         // why a message is still queued
	Notice       OutboundKind = "notice"        // anything else that Pantheon says
	Ask          OutboundKind = "ask"           // an agent's request, to an owner
	Alert        OutboundKind = "alert"         // an urgent problem, sent to an owner by whichever bot can
	Advisory     OutboundKind = "advisory"      // an alert that can wait until the quiet hours are over
	Relay        OutboundKind = "relay"         // a post that another bot was not allowed to send to that person
	UnaskedRelay OutboundKind = "unasked_relay" // a Relay of a report or an alert
)

// KindOfAnswer returns the kind of post that carries an answer to a chat by this route.
func KindOfAnswer(route message.Route) OutboundKind {
	if route == message.ToReport {
		return Report
	}
	return Reply
}

// IsPersonas reports whether a post of this kind holds a persona's words, and not Pantheon's own.
func (k OutboundKind) IsPersonas() bool { return k == Reply || k == Report || k == Requested }

// IsUnasked reports whether a post of this kind is a job's report or an alert, for which no person is waiting.
func (k OutboundKind) IsUnasked() bool {
	return k == Report || k == Alert || k == Advisory || k == UnaskedRelay
}

// OutboundState says whether an outbound post has been delivered.
type OutboundState string

// A post starts as Pending. The other states are final.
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
	Message  message.ID // the message that the post is about, if any
	Asker    string     // the user who sent that message
	Request  string     // the approval request that the post shows, if any
	Replaces string     // the id of the post whose buttons this one removes
	ChatID   string     // the service's id for the last part, once that is posted
	State    OutboundState
	Reason   string
}

const selectOutbound = "SELECT id, kind, persona, message, place, reply_to, asker, added_at, state, reason, part, unsure, request, buttons, chat_id, replaces, file, text FROM sayings "

func outboundFields(p *OutboundPost) []any {
	return []any{
		&p.ID, &p.Kind, &p.Persona, &p.Message, textual{&p.Place}, &p.ReplyTo, &p.Asker, millis{&p.Made},
		&p.State, &p.Reason, &p.Part, &p.Unsure, &p.Request, document[[]approval.Button]{&p.Buttons}, &p.ChatID, &p.Replaces, &p.File, &p.Text,
	}
}

func (t *tx) enqueuePost(post OutboundPost) {
	buttons, _ := json.Marshal(post.Buttons) // strings always encode
	id := cmp.Or(post.ID, string(message.NewID()))
	t.exec(`INSERT OR IGNORE INTO sayings (id, kind, persona, message, place, reply_to, asker, added_at, request, buttons, replaces, file, text)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, id, post.Kind, post.Persona, post.Message, post.Place.String(),
		post.ReplyTo, post.Asker, t.now, post.Request, string(buttons), post.Replaces, post.File, post.Text)
	t.touch(post.Persona)
}

// EnqueuePost queues a post, unless a post with its id is already stored.
func (s *Store) EnqueuePost(ctx context.Context, now time.Time, post OutboundPost) error {
	return s.transact(ctx, now, func(t *tx) { t.enqueuePost(post) })
}

// OutboundPost returns the post with this id, or ErrNotFound.
func (s *Store) OutboundPost(ctx context.Context, id string) (OutboundPost, error) {
	found, err := collect(ctx, s.db, outboundFields, selectOutbound+"WHERE id = ?", id)
	if err != nil || len(found) == 0 {
		return OutboundPost{}, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}

// PendingPosts returns the oldest pending post of each persona for each channel, oldest first.
// Advisories have a queue of their own, so that one that waits holds up no other post.
func (s *Store) PendingPosts(ctx context.Context) ([]OutboundPost, error) {
	return collect(ctx, s.db, outboundFields, selectOutbound+`WHERE seq IN (SELECT min(seq) FROM sayings WHERE state = 'waiting'
		GROUP BY persona, substr(place, 1, instr(place || '/', '/') - 1), kind = ?) ORDER BY seq`, Advisory)
}

// Progress records a post's bot and place, its next part, and whether that part may have been sent already.
// thread is the thread that the previous part started, if any.
func (s *Store) Progress(ctx context.Context, now time.Time, post OutboundPost, thread place.Place) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec("UPDATE sayings SET persona = ?, place = ?, part = ?, unsure = ? WHERE id = ?",
			post.Persona, post.Place.String(), post.Part, post.Unsure, post.ID)
		t.touch(post.Persona)
		t.claimThread(thread, post.Persona)
	})
}

// claimThread makes a persona the owner of a thread that its post has started, unless the thread has an owner.
func (t *tx) claimThread(thread place.Place, persona string) {
	if thread.Thread != "" {
		t.exec("INSERT OR IGNORE INTO threads (place, owner, at) VALUES (?, ?, ?)", thread.String(), persona, time.UnixMilli(t.now).UnixMicro())
	}
}

// PostResult is what has to be stored along with a post's final state.
type PostResult struct {
	Thread   place.Place // the thread that the post's last part started
	User     string      // the bot that posted it
	Mentions []Mention
	// Notices and Messages tell people and the persona that the post was refused.
	Notices  []OutboundPost
	Messages []message.Message
}

// EndPost records a post's final state and reason, together with its result.
func (s *Store) EndPost(ctx context.Context, now time.Time, post OutboundPost, result PostResult) error {
	return s.transact(ctx, now, func(t *tx) {
		t.exec("UPDATE sayings SET state = ?, reason = ?, chat_id = ? WHERE id = ?", post.State, post.Reason, post.ChatID, post.ID)
		t.touch(post.Persona)
		t.claimThread(result.Thread, post.Persona)
		t.addMentions(result.Mentions)
		byPersona := post.Kind.IsPersonas()
		switch {
		case post.State == Posted && byPersona:
			t.step(post.Message, "posted to "+post.Place.String())
			inbound := chat.Inbound{Key: "said:" + post.ID, Place: post.Place, At: now, User: result.User, FromBot: true, Text: post.Text}
			t.receive(Inbound{Inbound: inbound, By: post.Persona}, false)
		case post.Reason != "" && byPersona:
			t.step(post.Message, "not posted: "+post.Reason)
		}
		for _, next := range result.Notices {
			t.enqueuePost(next)
		}
		for _, m := range result.Messages {
			t.add(m)
		}
	})
}

// HasAnsweredSince reports whether a post's bot has posted an answer in the same channel after it.
func (s *Store) HasAnsweredSince(ctx context.Context, post OutboundPost) (bool, error) {
	later, err := collect(ctx, s.db, outboundFields, selectOutbound+"WHERE seq > (SELECT seq FROM sayings WHERE id = ?) AND persona = ? AND kind = ? AND state = ?",
		post.ID, post.Persona, Reply, Posted)
	return slices.ContainsFunc(later, func(answer OutboundPost) bool { return answer.Place.WithoutThread() == post.Place.WithoutThread() }), err
}
