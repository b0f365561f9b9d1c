package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

func open(t *testing.T) (*store.Store, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "내 100%?#.db")
	db, err := store.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db, path
}

func question(key string) message.Message {
	return message.Message{
		ID: message.NewID(), SourceKey: key, To: "pm", Text: "'); DROP TABLE messages; --\x00\r\n", SentAt: time.UnixMilli(5),
		From: message.Sender{Role: message.Persona, Name: "ops"}, Origin: message.Origin{Route: message.ToPersona, Address: "ops"},
		Cause: message.Cause{Serves: "a", Chain: "b", Hops: 3}, Parent: "c", State: message.Queued,
	}
}

func TestOneKeyGivesOneMessage(t *testing.T) {
	db, path := open(t)
	m := question("key")
	for _, sent := range []message.Message{m, question("key")} {
		id, err := db.Add(t.Context(), sent)
		require.NoError(t, err)
		assert.Equal(t, m.ID, id)
	}
	reader, err := store.OpenReadOnly(t.Context(), path)
	require.NoError(t, err)
	defer reader.Close()
	all, err := reader.Latest(t.Context(), "", 0)
	require.NoError(t, err)
	assert.Equal(t, []message.Message{m}, all)
}

func TestAFullQueueRefusesMessagesButNotAnswers(t *testing.T) {
	db, _ := open(t)
	var reminders []persona.Effect
	for range message.MaxQueued - 1 {
		reminders = append(reminders, persona.Remind{})
	}
	require.NoError(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{}, reminders))
	last, err := db.Add(t.Context(), question(""))
	require.NoError(t, err)
	_, err = db.Add(t.Context(), question(""))
	require.ErrorIs(t, err, store.ErrQueueFull)

	answered := persona.FollowedUp{Serves: last, Outcome: message.Answer("yes")}
	require.NoError(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{}, []persona.Effect{answered}))
	posts, err := db.Unsent(t.Context())
	require.NoError(t, err)
	require.Len(t, posts, 1)
	for range 2 {
		require.NoError(t, db.Forward(t.Context(), posts[0], question("")))
	}
	lengths, err := db.QueueLengths(t.Context())
	require.NoError(t, err)
	assert.Equal(t, message.MaxQueued+1, lengths["pm"])
}

func TestAStateAndItsRecordsCommitTogetherOrNotAtAll(t *testing.T) {
	db, _ := open(t)
	id, err := db.Add(t.Context(), question(""))
	require.NoError(t, err)
	effects := []persona.Effect{persona.Finished{ID: id, Outcome: message.Answer("yes")}, persona.Paste{Ticket: persona.Ticket{ID: "unknown"}}}
	check := func(lastEvent string, posts int) {
		checkpoint, err := db.Checkpoint(t.Context(), "pm")
		require.NoError(t, err)
		assert.Equal(t, lastEvent, checkpoint.LastEvent)
		unsent, err := db.Unsent(t.Context())
		require.NoError(t, err)
		assert.Len(t, unsent, posts)
	}
	require.Error(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{LastEvent: "e1"}, effects))
	check("", 0)
	require.NoError(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{LastEvent: "e1"}, effects[:1]))
	check("e1", 1)
}

func TestANewerOrDamagedDatabaseIsRefusedUntouched(t *testing.T) {
	newer, damaged := filepath.Join(t.TempDir(), "newer.db"), filepath.Join(t.TempDir(), "damaged.db")
	raw, err := sql.Open("sqlite", newer)
	require.NoError(t, err)
	_, err = raw.ExecContext(t.Context(), "PRAGMA user_version = 999")
	require.NoError(t, err)
	require.NoError(t, raw.Close())
	require.NoError(t, os.WriteFile(damaged, []byte("this is not a database, though it has the name of one"), 0o600))

	for path, remedy := range map[string]string{newer: "install the newer version", damaged: "restore it"} {
		before, _ := os.ReadFile(path)
		_, err := store.Open(t.Context(), path)
		require.ErrorContains(t, err, remedy)
		after, _ := os.ReadFile(path)
		assert.Equal(t, before, after)
	}
}

func TestTheFirstFormatIsMigratedWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.db")
	schema, err := os.ReadFile("migrations/001_start.sql")
	require.NoError(t, err)
	raw, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	_, err = raw.ExecContext(t.Context(), string(schema)+`PRAGMA user_version = 1;
		INSERT INTO messages (id, source_key, persona, state, sender_role, sender_name, origin_route, origin_address,
			serves, chain, hops, parent, answer_to, sent_at, text)
		VALUES ('m', 'k', 'pm', 'queued', 'owner', 'me', 'terminal', '', 'm', 'm', 0, '', '', 5, 'kept')`)
	require.NoError(t, err)
	require.NoError(t, raw.Close())

	db, err := store.Open(t.Context(), path)
	require.NoError(t, err)
	defer db.Close()
	m, err := db.Message(t.Context(), "m")
	require.NoError(t, err)
	assert.Equal(t, "kept", m.Text)
}
