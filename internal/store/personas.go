package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// Checkpoint is a persona's state, and the last hook event that is part of it.
type Checkpoint struct {
	State     persona.State
	LastEvent string
}

// Checkpoint returns the checkpoint that Commit last stored for a persona, or an empty one.
func (s *Store) Checkpoint(ctx context.Context, name string) (Checkpoint, error) {
	var checkpoint Checkpoint
	stored, err := collect(ctx, s.db, func(state *string) []any { return []any{state, &checkpoint.LastEvent} },
		"SELECT state, last_event FROM personas WHERE name = ?", name)
	if err == nil && len(stored) > 0 {
		err = json.Unmarshal([]byte(stored[0]), &checkpoint.State)
	}
	return checkpoint, err
}

// QueuedMessages returns a persona's queued messages after a sequence number.
func (s *Store) QueuedMessages(ctx context.Context, name string, after int64) ([]persona.QueuedMessage, error) {
	type row struct {
		persona.QueuedMessage
		facts message.ChatFacts
		chain message.ChainFacts
		scope message.Scope
	}
	fields := func(r *row) []any {
		return append(chatFactFields(&r.facts), &r.ID, &r.Seq, &r.Cause.Serves, &r.Cause.Chain, &r.Cause.Hops,
			&r.Retry, &r.Crashes, &r.Thread, &r.scope, &r.Unprompted,
			&r.chain.Job, &r.chain.IsUrgent, &r.chain.Model, &r.chain.IsAwaited, &r.HasGivenWay)
	}
	rows, err := collect(ctx, s.db, fields, "SELECT "+chatFactColumns+`, id, m.seq, serves, chain, hops, retry, crashes, conversation_key, m.scope,
		NOT EXISTS (SELECT 1 FROM messages first WHERE first.id = m.chain AND first.sender_role IN (?, ?)),
		coalesce(r.name, ''), coalesce(r.urgent, 0), coalesce(r.model, ''), awaited, gave_way
		FROM messages m LEFT JOIN questions q ON q.message = m.id LEFT JOIN runs r ON r.message = m.chain AND r.message != ''
		WHERE m.persona = ? AND state = 'queued' AND m.seq > ? ORDER BY m.seq`, message.Owner, message.Guest, name, after)
	var queued []persona.QueuedMessage
	for _, r := range rows {
		// If an ambiguous call asked another persona, the answer serves no message. IsAmbiguous is not stored, so it is
		// restored here. Otherwise the answer's turn would count as begun at the pane, and get the owner's access.
		r.Cause.IsAmbiguous = r.Cause.Serves == "" && r.scope == message.UnknownScope
		r.Role = r.facts.Role
		r.FromChat = r.facts.Origin.Route == message.ToChat
		r.Job = r.chain.Job
		r.GivesWay = r.chain.GivesWay()
		r.Model = r.chain.ModelFor(r.Cause)
		r.Speaker = r.facts.Speaker()
		queued = append(queued, r.QueuedMessage)
	}
	return queued, err
}

// Commit stores a checkpoint together with the records of the effects that led to it.
// It calls committed before it notifies the subscribers, so that they find the persona's published state current.
func (s *Store) Commit(ctx context.Context, now time.Time, name string, checkpoint *Checkpoint, effects []persona.Effect, committed func()) error {
	state, err := json.Marshal(checkpoint.State)
	if err != nil {
		return err
	}
	return s.transact(ctx, now, func(t *tx) {
		t.committed = committed
		t.exec("REPLACE INTO personas (name, last_event, state) VALUES (?, ?, ?)", name, checkpoint.LastEvent, string(state))
		for _, effect := range effects {
			t.record(name, checkpoint.State.Launch, effect)
		}
	})
}

// record stores one effect. The switch lists every kind of effect, so that none can be forgotten.
// A test in package supervisor checks that.
func (t *tx) record(name, launch string, effect persona.Effect) {
	switch effect := effect.(type) {
	case persona.Paste:
		t.attempt(effect.Message, launch, "pasted")
	case persona.Submit:
		t.attempt(effect.Message, launch, "submitted")
	case persona.Started:
		t.exec("UPDATE messages SET state = 'started', started_at = iif(started_at = 0, ?, started_at), joined_to = ? WHERE id = ?", t.now, effect.JoinedTo, effect.ID)
		t.touch(name)
		t.step(effect.ID, "started")
	case persona.GaveWay:
		t.markLate(effect.Message.ID)
		t.step(effect.Message.ID, "it waits for room in the subscription's "+effect.Window.Kind.Title())
	case persona.Released:
		t.exec("UPDATE runs SET urgent = 1 WHERE message = ? AND message != ''", effect.ID)
		t.step(effect.ID, "it waits no longer, because it was asked for")
	case persona.Noted:
		t.step(effect.ID, effect.Text)
	case persona.Requeued:
		queued := effect.Message
		t.exec("UPDATE messages SET state = 'queued', retry = ?, crashes = ?, requeued_at = ?, joined_to = '' WHERE id = ?",
			queued.Retry, queued.Crashes, t.now, queued.ID)
		t.touch(name)
		t.step(queued.ID, "queued again: "+effect.Why)
	case persona.Reworded:
		t.exec("UPDATE messages SET text = ?, quoted = ?, context = ? WHERE id = ?", effect.Text, effect.Quoted, effect.Context, effect.ID)
		t.step(effect.ID, "updated after an edit or a deletion in the chat")
	case persona.Moved:
		t.exec("UPDATE messages SET conversation_key = ? WHERE id = ?", effect.Thread, effect.ID)
	case persona.Finished:
		t.finish(effect.ID, effect.Outcome)
	case persona.FollowedUp:
		t.followUp(effect.Serves, effect.Outcome)
	case persona.Fired:
		t.addRun(name, effect.Job, Run{Kind: InSession, Due: time.UnixMilli(t.now), Message: effect.ID, Prompt: effect.Job.Prompt})
	case persona.ScheduleJobs:
		t.setJobs(name, cron.FromSession, effect.Jobs)
	case persona.Asked:
		t.postRequest(name, effect)
	case persona.Settled:
		t.settle(effect)
	case persona.Notice:
		t.alert(name, name+effect.Text)
	case persona.Bound:
		t.exec("REPLACE INTO conversations (persona, key, id, harness) VALUES (?, ?, ?, ?)", name, effect.Thread, effect.Conversation, effect.Harness)
	case persona.Remembered:
		t.remember(name, effect)
	case persona.Forgot:
		t.exec("UPDATE episodes SET conversation = '' WHERE conversation = ? AND conversation != ''", effect.Conversation)
		t.exec("DELETE FROM recalled WHERE conversation = ?", effect.Conversation)
	case persona.Remind:
		t.add(message.Reminder(name, effect.Task.ID, effect.Task.Cause, time.UnixMilli(t.now)))
	case persona.TurnEnded:
		t.addTurn(name, effect)
	case persona.Press, persona.Abort, persona.Yield, persona.AskAside, persona.AnsweredAside,
		persona.LeaveCopyMode, persona.Replace, persona.Kill, persona.Recovered, persona.Called:
		// The supervisor carries these out, and they leave no record.
	}
}

// attempt records that a message is being handed to the agent.
func (t *tx) attempt(queued persona.QueuedMessage, launch, step string) {
	if queued.Stored() {
		t.exec("INSERT INTO attempts (message, launch, at) VALUES (?, ?, ?)", queued.ID, launch, t.now)
		t.step(queued.ID, step)
	}
	for _, joined := range queued.Joined {
		t.attempt(joined, launch, step+" with message "+string(queued.ID))
	}
}

func describeOutcome(outcome message.Outcome) string {
	if outcome.Reason == "" {
		return string(outcome.State)
	}
	return fmt.Sprintf("%s: %s", outcome.State, outcome.Reason)
}
