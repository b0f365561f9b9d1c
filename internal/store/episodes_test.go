package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

func TestASearchFindsKoreanAndEnglishInAnyForm(t *testing.T) {
	db, _ := open(t)
	var episodes []memory.Episode
	add := func(persona string, prompts ...string) {
		for _, prompt := range prompts {
			episodes = append(episodes, memory.Episode{Persona: persona, Prompt: prompt})
		}
	}
	add("pm", "회의는", "주간회의", norm.NFD.String("회의"), "Planning the stories", "PR을 봤다", "garden budget")
	add("pm-2", "회의 plan")
	for i := range 2 * memory.MaxHits {
		add("pm", fmt.Sprint("garden ", i), fmt.Sprint("budget ", i))
	}
	require.NoError(t, db.AddEpisodes(t.Context(), episodes))
	search := func(text string, limit int) (ids []int64) {
		found, err := db.Search(t.Context(), store.Search{Persona: "pm", Text: text, Limit: limit, Access: memory.FullAccess()})
		require.NoError(t, err, text)
		for _, episode := range found {
			ids = append(ids, episode.ID)
		}
		return ids
	}
	for text, want := range map[string][]int64{
		"회의": {1, 2, 3}, "회의를": {1, 2, 3}, norm.NFD.String("회의"): {1, 2, 3}, "what was the PLANNED story?": {4}, "pr": {5},
		`"a-b" OR (NEAR* foo.go`: nil, "": nil, "the": nil,
	} {
		assert.ElementsMatch(t, want, search(text, 10), text)
	}
	assert.Equal(t, []int64{6}, search("the budget of the garden", 1), "an old episode of common words")
}

func TestANoteLapsesAfterAWeekWithoutUse(t *testing.T) {
	db, _ := open(t)
	day := func(n int) time.Time { return time.Unix(1e9, 0).AddDate(0, 0, n) }
	note := func(on int, conversation string) string {
		text, err := db.Note(t.Context(), day(on), "pm", "slack:C1", conversation)
		require.NoError(t, err)
		return text
	}
	require.NoError(t, db.SetNote(t.Context(), day(0), "pm", "slack:C1", "short"))
	require.NoError(t, db.MarkRecalled(t.Context(), day(6), store.Recalled{Persona: "pm", Channel: "slack:C1", Conversation: "first"}))
	assert.Empty(t, note(12, "first"), "this conversation has had the note")
	assert.Equal(t, "short", note(12, "second"))
	assert.Empty(t, note(14, "second"), "its last use is over a week ago")
}

func TestAnEpisodeThatServesNoMessageKeepsItsTurnsScope(t *testing.T) {
	db, _ := open(t)
	effects := []persona.Effect{persona.Remembered{Scope: message.UnknownScope, Reply: "a task's result"}}
	require.NoError(t, db.Commit(t.Context(), time.Now(), "pm", &store.Checkpoint{}, effects, nil))
	episodes, err := db.Episodes(t.Context(), "pm", 0, 10)
	require.NoError(t, err)
	require.Len(t, episodes, 1)
	assert.Equal(t, message.UnknownScope, episodes[0].Scope)
}
