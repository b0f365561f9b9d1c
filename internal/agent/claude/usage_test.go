package claude

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
)

func TestRepliesKeepTheTurnOfTheirPrompt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "agent.jsonl")
	const start = `{"message":{"id":"counted by an earlier release","usage":{"input_tokens":9}}}
{"promptId":"first","message":{"content":"look"}}
{"message":{"id":"a","usage":{"input_tokens":10,"output_tokens":1}}}
{"promptId":"second","message":{"content":[{"type":"tool_result"}]}}
{"message":{"id":"b","stop_reason":"end_turn",`
	require.NoError(t, os.WriteFile(path, []byte(start), 0o600))
	replies, next := Agent{}.Usage(path, agent.Bookmark{Reply: "counted by an earlier release"})
	assert.Equal(t, []agent.Usage{{Reply: "a", Turn: "first", Tokens: agent.Tokens{Input: 10, Output: 1}, Unfinished: true, Window: 200_000}}, replies)

	require.NoError(t, os.WriteFile(path, []byte(start+`"usage":{"cache_read_input_tokens":3,"cache_creation_input_tokens":4}}}`+"\n"), 0o600))
	replies, _ = Agent{}.Usage(path, next)
	assert.Equal(t, []agent.Usage{{Reply: "b", Turn: "first", Tokens: agent.Tokens{CacheRead: 3, CacheWrite: 4}, Window: 200_000}}, replies)
}
