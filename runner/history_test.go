package runner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/home"
)

func TestBackoffGrowsFromOneSecondToFiveMinutes(t *testing.T) {
	var h history
	var seconds []float64
	for range 11 {
		seconds = append(seconds, h.delay(ending{}, false).Seconds())
	}
	assert.Equal(t, []float64{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300}, seconds)
	assert.Zero(t, h.delay(ending{lifetime: time.Hour}, false))
	assert.Equal(t, time.Second, h.delay(ending{}, false))
}

func TestOnlyTheAgentsOwnFailuresCostTheConversation(t *testing.T) {
	resumesAfter := func(end ending) []bool {
		var h history
		var resumed []bool
		for i := range 5 {
			resumed = append(resumed, h.resumes("same", home.Conversation{ID: "c", Resumable: true}))
			h.delay(end, resumed[i])
		}
		return resumed
	}
	assert.Equal(t, []bool{true, true, false, true, true}, resumesAfter(ending{}))
	for _, end := range []ending{{killed: true}, {touched: true}, {lifetime: time.Hour}} {
		assert.NotContains(t, resumesAfter(end), false, end)
	}
}

func TestLastLinesArePlainAndHideSecrets(t *testing.T) {
	spec := home.Spec{Env: []string{"KEY=hunter2", "OPEN=visible"}, Secrets: []string{"KEY"}}
	assert.Equal(t, "bad key [KEY]\nvisible", lastLines("\x1b]0;title\a\x1b[31mbad\x1b[5Gkey hun\x1b[0mter2\r\n\r\n\x1b(Bvisible\x07", spec))
}
