package claude_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/agent/claude"
)

func TestOnlyATurnsOwnNoticeGivesAHooksReason(t *testing.T) {
	const (
		earlier = `{"type":"user","uuid":"1","promptId":"earlier"}`
		prompt  = `{"type":"user","uuid":"2","promptId":"turn"}`
		reply   = `{"type":"assistant","uuid":"3","message":{"id":"a","content":[{"type":"text","text":"Half"}]}}`
		blocked = `{"type":"system","timestamp":"2030-01-01T09:00:00.000Z",` +
			`"content":"UserPromptSubmit operation blocked by hook:\nnot today\n\nOriginal prompt: [pantheon 1b9aa9096580 | from ann]"}`
		stopped = `{"type":"system","timestamp":"2030-01-01T09:00:00.000Z","content":"Operation stopped by hook: not today"}`
	)
	before := time.Date(2030, 1, 1, 8, 59, 59, 0, time.UTC)
	after := before.Add(time.Minute)
	for name, c := range map[string]struct {
		lines     []string
		turn      agent.Turn
		isBlocked bool
	}{
		"it is newer than the turn":    {[]string{earlier, blocked}, agent.Turn{BeganAt: before}, true},
		"it quotes the message":        {[]string{earlier, blocked}, agent.Turn{BeganAt: after, Message: "1b9aa9096580"}, true},
		"it follows the turn's prompt": {[]string{prompt, stopped}, agent.Turn{BeganAt: after}, true},
		"it is an earlier turn's":      {[]string{earlier, blocked}, agent.Turn{BeganAt: after, Message: "fa103e17bb5c"}, false},
		"the prompt has passed":        {[]string{blocked, prompt}, agent.Turn{BeganAt: before}, false},
		"the model has begun":          {[]string{prompt, reply, blocked}, agent.Turn{BeganAt: before}, false},
	} {
		c.turn.ID = "turn"
		c.turn.Transcript = filepath.Join(t.TempDir(), "transcript.jsonl")
		require.NoError(t, os.WriteFile(c.turn.Transcript, []byte(strings.Join(c.lines, "\n")+"\n"), 0o600))
		read := claude.Agent{}.ReadTurn(c.turn)
		assert.Equal(t, c.isBlocked, read.IsBlocked, name)
		if c.isBlocked {
			assert.Equal(t, "not today", strings.TrimSpace(read.BlockReason), name)
		}
	}
}
