package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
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

func sampleMessage(key string) message.Message {
	return message.Message{
		ID: message.NewID(), SourceKey: key, To: "pm", Text: "'); DROP TABLE messages; --\x00\r\n", SentAt: time.UnixMilli(5),
		From: message.Sender{Role: message.Persona, Name: "ops"}, Origin: message.Origin{Route: message.ToPersona, Address: "ops"},
		Cause: message.Cause{Serves: "a", Chain: "b", Hops: 3}, Parent: "c", State: message.Queued,
	}
}

func TestOneKeyGivesOneMessage(t *testing.T) {
	db, path := open(t)
	m := sampleMessage("key")
	for _, sent := range []message.Message{m, sampleMessage("key")} {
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
	require.NoError(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{}, reminders, nil))
	last, err := db.Add(t.Context(), sampleMessage(""))
	require.NoError(t, err)
	_, err = db.Add(t.Context(), sampleMessage(""))
	require.ErrorIs(t, err, store.ErrQueueFull)

	answered := persona.FollowedUp{Serves: last, Outcome: message.Answer("yes")}
	require.NoError(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{}, []persona.Effect{answered}, nil))
	unsent, err := db.Unsent(t.Context())
	require.NoError(t, err)
	require.Len(t, unsent, 1)
	for range 2 {
		require.NoError(t, db.Forward(t.Context(), unsent[0], sampleMessage("")))
	}
	lengths, err := db.QueueLengths(t.Context())
	require.NoError(t, err)
	assert.Equal(t, message.MaxQueued+1, lengths["pm"])
}

func TestAStateAndItsRecordsCommitTogetherOrNotAtAll(t *testing.T) {
	db, _ := open(t)
	id, err := db.Add(t.Context(), sampleMessage(""))
	require.NoError(t, err)
	effects := []persona.Effect{persona.Finished{ID: id, Outcome: message.Answer("yes")}, persona.Paste{Message: persona.QueuedMessage{ID: "unknown"}}}
	check := func(lastEvent string, unsentCount int) {
		checkpoint, err := db.Checkpoint(t.Context(), "pm")
		require.NoError(t, err)
		assert.Equal(t, lastEvent, checkpoint.LastEvent)
		unsent, err := db.Unsent(t.Context())
		require.NoError(t, err)
		assert.Len(t, unsent, unsentCount)
	}
	require.Error(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{LastEvent: "e1"}, effects, nil))
	check("", 0)
	require.NoError(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{LastEvent: "e1"}, effects[:1], nil))
	check("e1", 1)
}

// execute runs SQL on a database file, past the store.
func execute(t *testing.T, path, script string) {
	t.Helper()
	raw, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath())
	require.NoError(t, err)
	_, err = raw.ExecContext(t.Context(), script)
	require.NoError(t, errors.Join(err, raw.Close()))
}

func TestANewerOrDamagedDatabaseIsRefusedUntouched(t *testing.T) {
	const page = 4096
	read := func(path string) []byte {
		data, _ := os.ReadFile(path) // nil tells a missing file from an empty one
		return data
	}
	db, source := open(t)
	for range 30 {
		_, err := db.Add(t.Context(), sampleMessage(""))
		require.NoError(t, err)
	}
	require.NoError(t, db.Close())
	good := read(source)
	db, err := store.Open(t.Context(), source)
	require.NoError(t, err)
	require.NoError(t, db.AddCode(t.Context(), "digest", time.Now()))
	log := read(source + "-wal")
	require.NoError(t, db.Close())
	execute(t, source, "PRAGMA user_version = 999")
	holed := slices.Clone(good)
	clear(holed[page:][:page]) // the first table, of which the log has no newer copy

	for name, c := range map[string]struct {
		data, log []byte
		remedy    string
	}{
		"newer":              {read(source), nil, "install the newer version"},
		"garbage":            {bytes.Repeat([]byte("text"), page), nil, "restore it"},
		"one byte":           {good[:1], nil, "restore it"},
		"pages lost":         {good[:len(good)-2*page], nil, "restore it"},
		"bytes lost":         {good[:len(good)-9], nil, "restore it"},
		"a bad page":         {holed, nil, "restore it"},
		"a bad page, logged": {holed, log, "restore it"},
		"only a log":         {[]byte{}, log, "restore it"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "pantheon.db")
			require.NoError(t, os.WriteFile(path, c.data, 0o600))
			if c.log != nil {
				require.NoError(t, os.WriteFile(path+"-wal", c.log, 0o600))
			}
			_, err := store.Open(t.Context(), path)
			require.ErrorContains(t, err, c.remedy)
			require.ErrorContains(t, store.Copy(t.Context(), path, filepath.Join(t.TempDir(), "copy.db")), c.remedy)
			assert.True(t, bytes.Equal(c.data, read(path)), "the database has changed")
			assert.Equal(t, c.log, read(path+"-wal"))
		})
	}
}

func TestTheFirstFormatIsMigratedWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.db")
	schema, err := os.ReadFile("migrations/001_start.sql")
	require.NoError(t, err)
	execute(t, path, string(schema)+`PRAGMA user_version = 1;
		INSERT INTO messages (id, source_key, persona, state, sender_role, sender_name, origin_route, origin_address,
			serves, chain, hops, parent, answer_to, sent_at, text)
		VALUES ('m', 'k', 'pm', 'queued', 'owner', 'me', 'terminal', '', 'm', 'm', 0, '', '', 5, 'kept')`)

	db, err := store.Open(t.Context(), path)
	require.NoError(t, err)
	defer db.Close()
	m, err := db.Message(t.Context(), "m")
	require.NoError(t, err)
	assert.Equal(t, "kept", m.Text)
}
