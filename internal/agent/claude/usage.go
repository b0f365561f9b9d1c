package claude

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agent/transcript"
)

var largeWindow = regexp.MustCompile(`\[1m\]|(opus|sonnet)-[5-9]`)

type transcriptEntry struct {
	At      time.Time `json:"timestamp"`
	Message struct {
		ID, Model string
		Usage     struct {
			Input   int `json:"input_tokens"`
			Written int `json:"cache_creation_input_tokens"`
			Cached  int `json:"cache_read_input_tokens"`
			Output  int `json:"output_tokens"`
		}
	}
}

// Transcripts lists the conversation's own transcript first, and then those of its subagents.
func (Agent) Transcripts(main string) []string {
	dir := filepath.Join(strings.TrimSuffix(main, ".jsonl"), "subagents")
	entries, _ := os.ReadDir(dir) // none without subagents
	paths := []string{main}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jsonl") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Usage counts a reply once, although each of its blocks has a line with its usage.
func (Agent) Usage(path string, from agent.Bookmark) ([]agent.Usage, agent.Bookmark) {
	return transcript.Spent[transcriptEntry](path, from)
}

func (e transcriptEntry) Spending() (agent.Usage, string) {
	m := e.Message
	tokens := m.Usage.Input + m.Usage.Written + m.Usage.Cached + m.Usage.Output
	usage := agent.Usage{At: e.At, Tokens: tokens, Window: 200_000}
	if usage.Tokens > usage.Window || largeWindow.MatchString(m.Model) {
		usage.Window = 1_000_000
	}
	return usage, m.ID
}
