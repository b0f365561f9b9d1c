package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

func countReplies(t *testing.T, db *store.Store, path string, replies ...agent.Usage) {
	t.Helper()
	cursor := store.TranscriptCursor{Bookmark: agent.Bookmark{Offset: 1}}
	require.NoError(t, db.Count(t.Context(), replies[0].At, "pm", path, cursor, replies))
}

func useSince(t *testing.T, db *store.Store, midnight time.Time) []store.Use {
	t.Helper()
	uses, err := db.UseBetween(t.Context(), midnight, today.Add(2*day))
	require.NoError(t, err)
	return uses
}

func TestAReplyCountsOnceWithItsHighestFigures(t *testing.T) {
	db, _ := open(t)
	early := agent.Usage{Reply: "one", At: today, Tokens: agent.Tokens{Input: 100, Output: 1}, Unfinished: true}
	final := agent.Usage{Reply: "one", At: today, Tokens: agent.Tokens{Input: 100, Output: 40}}
	countReplies(t, db, "first", early)
	assert.Equal(t, 1, useSince(t, db, today)[0].Unfinished)
	countReplies(t, db, "first", final)
	countReplies(t, db, "a copy", final, early)
	assert.Equal(t, []store.Use{{Persona: "pm", Day: "2030-01-01", Tokens: final.Tokens}}, useSince(t, db, today))
}

func TestAnUnfinishedReplyGetsTheModsFinalCount(t *testing.T) {
	db, _ := open(t)
	unfinished := func(id string, input int) agent.Usage {
		return agent.Usage{Reply: id, At: today, Tokens: agent.Tokens{Input: input, Output: 1}, Unfinished: true}
	}
	countReplies(t, db, "first", unfinished("counted early", 1), unfinished("one of two alike", 3), unfinished("never reported", 4))
	counts := []agent.Tokens{{Input: 1, Output: 10}, {Input: 2, Output: 200}, {Input: 3, Output: 5000}, {Input: 3, Output: 6000}}
	ended := persona.TurnEnded{Turn: persona.Turn{BeganAt: today, FinalCounts: counts}}
	require.NoError(t, db.Commit(t.Context(), today.Add(time.Second), "pm", &store.Checkpoint{}, []persona.Effect{ended}, nil))
	assert.Equal(t, 12, useSince(t, db, today)[0].Tokens.Output)
	countReplies(t, db, "first", unfinished("counted late", 2))
	assert.Equal(t, 212, useSince(t, db, today)[0].Tokens.Output)
	assert.Equal(t, 2, useSince(t, db, today)[0].Unfinished)
}

func TestDaysAreThoseOfTheZone(t *testing.T) {
	db, path := open(t)
	midnight := time.Date(2030, 1, 2, 0, 0, 0, 0, time.FixedZone("Kathmandu", 5*3600+45*60))
	countReplies(t, db, "first",
		agent.Usage{Reply: "before", At: midnight.Add(-time.Millisecond), Tokens: agent.Tokens{Input: 1}},
		agent.Usage{Reply: "after", At: midnight, Tokens: agent.Tokens{Input: 2}})
	execute(t, path, "INSERT INTO usage VALUES ('pm', '2030-01-02', 40)")
	assert.Equal(t, []store.Use{
		{Persona: "pm", Day: "2030-01-01", Tokens: agent.Tokens{Input: 1}},
		{Persona: "pm", Day: "2030-01-02", Tokens: agent.Tokens{Input: 2}},
		{Persona: "pm", Day: "2030-01-02", Unsplit: 40},
	}, useSince(t, db, midnight.Add(-day)))
	_, tokens, err := db.Today(t.Context(), "pm", midnight.Add(time.Hour))
	require.NoError(t, err)
	assert.Equal(t, 42, tokens)
}

func TestAReplyBelongsToTheJobOfItsTurn(t *testing.T) {
	db, _ := open(t)
	minute := func(n int) time.Time { return today.Add(time.Duration(n) * time.Minute) }
	for _, name := range []string{"ended", "running"} {
		require.NoError(t, db.AddRun(t.Context(), "pm", cron.Job{Name: name}, store.Run{Kind: store.Manual, Due: today, Message: message.ID(name)}))
	}
	var checkpoint store.Checkpoint
	checkpoint.State.Turn = persona.Turn{ID: "open turn", Cause: message.Cause{Serves: "running"}}
	ofJob := persona.TurnEnded{Turn: persona.Turn{ID: "job's turn", BeganAt: minute(0), Cause: message.Cause{Serves: "ended"}}}
	typed := persona.TurnEnded{Turn: persona.Turn{ID: "typed turn", BeganAt: minute(3)}}
	require.NoError(t, db.Commit(t.Context(), minute(2), "pm", &checkpoint, []persona.Effect{ofJob}, nil))
	require.NoError(t, db.Commit(t.Context(), minute(5), "pm", &checkpoint, []persona.Effect{typed}, nil))
	countReplies(t, db, "first",
		agent.Usage{Reply: "without a turn's id", At: minute(1), Tokens: agent.Tokens{Input: 1}},
		agent.Usage{Reply: "of a subagent in the background", Turn: "job's turn", At: minute(4), Tokens: agent.Tokens{Input: 10}},
		agent.Usage{Reply: "typed", Turn: "typed turn", At: minute(4), Tokens: agent.Tokens{Input: 100}},
		agent.Usage{Reply: "under way", Turn: "open turn", At: minute(6), Tokens: agent.Tokens{Input: 1000}})
	inputOf := map[string]int{}
	for _, use := range useSince(t, db, today) {
		inputOf[use.Job] += use.Tokens.Input
	}
	assert.Equal(t, map[string]int{"ended": 11, "": 100, "running": 1000}, inputOf)
}

func TestEachConversationIsWatchedUntilItHasBeenLeftForGood(t *testing.T) {
	db, _ := open(t)
	ctx := t.Context()
	enter := func(path string) {
		var checkpoint store.Checkpoint
		checkpoint.State.Transcript = path
		require.NoError(t, db.Commit(ctx, longAgo, "pm", &checkpoint, nil, nil))
	}
	watched := func() (paths []string) {
		all, err := db.WatchedTranscripts(ctx, "pm")
		require.NoError(t, err)
		for _, one := range all {
			paths = append(paths, one.Path)
		}
		return paths
	}
	for _, path := range []string{"", "left", "resumed", "forgotten", "present", "present"} {
		enter(path)
	}
	for _, path := range watched() {
		countReplies(t, db, path, agent.Usage{Reply: path, At: longAgo, Tokens: agent.Tokens{Input: 1}})
		require.NoError(t, db.LeaveTranscript(ctx, longAgo, "pm", path))
	}
	enter("resumed")
	for _, path := range []string{"left", "resumed", "present"} {
		require.NoError(t, db.UnwatchTranscript(ctx, "pm", store.WatchedTranscript{Path: path, LeftAt: longAgo}))
	}
	assert.ElementsMatch(t, []string{"resumed", "forgotten", "present"}, watched())

	require.NoError(t, db.Prune(ctx, today, aMonth))
	assert.ElementsMatch(t, []string{"resumed", "present"}, watched())
	assert.Empty(t, useSince(t, db, longAgo))
	for path, offset := range map[string]int64{"left": 0, "present": 1} {
		cursor, err := db.TranscriptCursor(ctx, path)
		require.NoError(t, err)
		assert.Equal(t, offset, cursor.Offset, path)
	}
}
