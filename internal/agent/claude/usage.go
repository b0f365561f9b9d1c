package claude

import (
	"io/fs"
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
	Turn    string    `json:"promptId"`
	Message struct {
		ID, Model  string
		StopReason string `json:"stop_reason"`
		Content    []struct{ Type string }
		Usage      apiUsage
	}
}

// apiUsage is agent.Tokens as the Messages API names them.
type apiUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
}

// Transcripts lists the conversation's own transcript first, and then those of its subagents.
func (Agent) Transcripts(main string) []string {
	paths := []string{main}
	dir := filepath.Join(strings.TrimSuffix(main, ".jsonl"), "subagents")
	// The only error that matters is that the folder is missing, as it is without subagents.
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".jsonl") {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// Usage returns a reply once for each of its blocks. Any of those lines, even the last, may lack the final count of output tokens.
func (Agent) Usage(path string, from agent.Bookmark) ([]agent.Usage, agent.Bookmark) {
	return transcript.Spent[transcriptEntry](path, from)
}

func (e transcriptEntry) Spending() agent.Usage {
	m := e.Message
	usage := agent.Usage{Reply: m.ID, At: e.At, Tokens: agent.Tokens(m.Usage), Unfinished: m.StopReason == "", Window: 200_000}
	if usage.Tokens.Sum() > usage.Window || largeWindow.MatchString(m.Model) {
		usage.Window = 1_000_000
	}
	return usage
}

// OpensTurn ignores the results of tools. A subagent in the background works for the turn that has prompted it,
// whichever turn is running when its results are written.
func (e transcriptEntry) OpensTurn() string {
	if content := e.Message.Content; len(content) > 0 && content[0].Type == "tool_result" {
		return ""
	}
	return e.Turn
}
