package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

const day = 24 * time.Hour

var (
	today   = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	longAgo = today.Add(-100 * day)
	aMonth  = store.Retention{Records: 30 * day, Failures: 3}
)

func TestPruningKeepsWhatIsStillNeeded(t *testing.T) {
	db, path := open(t)
	ctx := t.Context()
	var checkpoint store.Checkpoint
	checkpoint.State.Tasks = []persona.Task{{Cause: message.Cause{Serves: "has a task"}}}
	add := func(id, serves message.ID, route message.Route, ended time.Time) {
		_, err := db.Add(ctx, message.Message{ID: id, To: "pm", SentAt: longAgo, Origin: message.Origin{Route: route}, Cause: message.Cause{Serves: serves}})
		require.NoError(t, err)
		if !ended.IsZero() {
			require.NoError(t, db.Commit(ctx, ended, "pm", &checkpoint, []persona.Effect{persona.Finished{ID: id, Outcome: message.Answer("yes")}}, nil))
		}
	}
	add("old", "old", message.ToTerminal, longAgo)
	add("ended today", "", message.ToTerminal, today)
	add("unsent", "", message.ToPersona, longAgo)
	add("unposted", "", message.ToReport, longAgo)
	add("served", "", message.ToTerminal, longAgo)
	add("has a task", "", message.ToTerminal, longAgo)
	add("queued", "served", message.ToTerminal, time.Time{})
	add("started", "", message.ToTerminal, time.Time{})
	require.NoError(t, db.Commit(ctx, longAgo, "pm", &checkpoint, []persona.Effect{persona.Started{ID: "started"}}, nil))
	execute(t, path, `WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 500)
		INSERT INTO messages (id, source_key, persona, state, sender_role, sender_name, origin_route, origin_address, serves, chain, hops, parent, answer_to, sent_at, text)
		SELECT i, i, 'pm', 'failed', '', '', '', '', '', '', 0, '', '', 5, '' FROM n`)
	for id, state := range map[string]store.OutboundState{"posted": store.Posted, "waiting": store.Pending} {
		post := store.OutboundPost{Post: chat.Post{ID: id}, State: state}
		require.NoError(t, db.EnqueuePost(ctx, longAgo, post))
		require.NoError(t, db.EndPost(ctx, longAgo, post, store.PostResult{}))
	}

	require.NoError(t, db.Prune(ctx, today, aMonth))
	left, err := db.Latest(ctx, "", 0)
	require.NoError(t, err)
	var ids []message.ID
	for _, m := range left {
		ids = append(ids, m.ID)
	}
	assert.Equal(t, []message.ID{"ended today", "unsent", "unposted", "served", "has a task", "queued", "started"}, ids)
	steps, err := db.Steps(ctx, "old")
	require.NoError(t, err)
	assert.Empty(t, steps)
	_, err = db.OutboundPost(ctx, "posted")
	require.ErrorIs(t, err, store.ErrNotFound)
	_, err = db.OutboundPost(ctx, "waiting")
	require.NoError(t, err)
}

func TestPruningKeepsTheFailuresOfAJobThatExists(t *testing.T) {
	db, _ := open(t)
	ctx := t.Context()
	due := longAgo
	run := func(name string, source cron.Source, states ...message.State) {
		job := cron.Job{Name: name}
		if source != "" {
			require.NoError(t, db.PutJob(ctx, cron.Entry{Job: job, Persona: "pm", Source: source, Due: due}))
		}
		for _, state := range states {
			id := message.NewID()
			due = due.Add(time.Minute)
			require.NoError(t, db.AddRun(ctx, "pm", job, store.Run{Kind: store.Manual, Due: due, Message: id}))
			require.NoError(t, db.Commit(ctx, due, "pm", &store.Checkpoint{}, []persona.Effect{persona.Finished{ID: id, Outcome: message.Outcome{State: state}}}, nil))
		}
	}
	const failed, answered = message.Failed, message.Answered
	run("failing", cron.Added, answered, failed, failed, failed, failed)
	run("mended", cron.Added, failed, answered)
	run("removed", "", failed)
	run("once", cron.OneShotDone, failed)
	run("redone", cron.OneShotDone, failed, answered, failed)
	// A pending post would keep its run.
	for {
		pending, err := db.PendingPosts(ctx)
		require.NoError(t, err)
		if len(pending) == 0 {
			break
		}
		pending[0].State = store.Dropped
		require.NoError(t, db.EndPost(ctx, due, pending[0], store.PostResult{}))
	}

	require.NoError(t, db.Prune(ctx, today, aMonth))
	runs, err := db.Runs(ctx, "", "", 0)
	require.NoError(t, err)
	var left []string
	for _, run := range runs {
		left = append(left, run.Name+" "+string(run.Outcome))
	}
	assert.Equal(t, []string{"failing failed", "failing failed", "failing failed", "once failed"}, left)
	failedJobs, err := db.FailedJobs(ctx, "pm")
	require.NoError(t, err)
	require.Len(t, failedJobs, 1)
	assert.Equal(t, "once", failedJobs[0].Name)
}

func TestPruningKeepsTheKeysThatACatchUpCouldReturn(t *testing.T) {
	db, _ := open(t)
	ctx := t.Context()
	in := place.Place{Service: place.Slack, Channel: "C1", Thread: "1.1"}
	receive := func(key string, at time.Time) bool {
		added, err := db.Receive(ctx, at, store.Inbound{By: "pm", Inbound: chat.Inbound{Key: key, Place: in, At: at, User: "U1", Text: key}})
		require.NoError(t, err)
		return added
	}
	require.NoError(t, db.PutBot(ctx, place.Slack, store.Bot{Persona: "pm", SyncedUntil: longAgo}))
	require.NoError(t, db.PutBot(ctx, place.Slack, store.Bot{Persona: "removed", SyncedUntil: longAgo.Add(-9 * day)}))
	receive("before the last sync", longAgo.Add(-day))
	receive("after the last sync", longAgo.Add(day))
	pending, err := db.PendingInbound(ctx)
	require.NoError(t, err)
	require.NoError(t, db.Ingest(ctx, longAgo, store.Ingestion{Inbound: pending, Owner: "pm"}))
	receive("pending", longAgo.Add(-day))

	keep := aMonth
	keep.Bots = map[place.Service][]string{place.Slack: {"pm"}}
	require.NoError(t, db.Prune(ctx, today, keep))
	said, _, err := db.Heard(ctx, store.Between{Place: in, Before: 99, Limit: 99})
	require.NoError(t, err)
	require.Len(t, said, 1)
	assert.Equal(t, "pending", said[0].Text)
	assert.False(t, receive("after the last sync", today))
	assert.True(t, receive("before the last sync", today))
	owner, err := db.ThreadOwner(ctx, in)
	require.NoError(t, err)
	assert.Empty(t, owner)
	bots, err := db.Bots(ctx, place.Slack)
	require.NoError(t, err)
	for _, bot := range bots {
		assert.True(t, bot.SyncedUntil.Equal(longAgo), bot.Persona)
	}
}
