package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

func TestAServersStateFollowsThisProcesssLogAlone(t *testing.T) {
	launched := time.Date(2030, 3, 4, 9, 0, 0, 0, time.UTC)
	session := agent.Session{
		Dir: t.TempDir(), Env: config.Variables{"HOME": t.TempDir()}, FirstConversation: "mine", LaunchedAt: launched, StartedAt: launched,
	}
	write := func(server, file, conversation string, at time.Time, lines ...string) {
		path := filepath.Join(logsDirs(session)[0], "mcp-logs-"+server, file)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		text, _ := os.ReadFile(path)
		for _, line := range lines {
			text = fmt.Appendf(text, `{"debug":%q,"timestamp":%q,"sessionId":%q}`+"\n", line, at.Format(time.RFC3339), conversation)
		}
		require.NoError(t, os.WriteFile(path, text, 0o600))
	}
	const connected, failed = "Successfully connected (transport: http) in 1ms", "Connection failed after 5ms, 5ms of it awake (ECONNRESET): secret"
	const listed = "Channel notifications skipped"
	write("my-notes", "1", "mine", launched.Add(-time.Hour), connected)
	write("my-notes", "3", "another persona's", launched, connected)
	watch := Agent{}.WatchServers([]agent.Configured{{Name: "my.notes", Source: agent.FromUser}})
	for _, step := range []struct {
		lines []string
		want  agent.Server
	}{
		{nil, agent.Server{State: agent.Pending}},
		{[]string{"Starting connection", failed, "Transient ECONNRESET on initial connect"}, agent.Server{State: agent.Pending, Cause: "ECONNRESET"}},
		{[]string{failed, "Starting connection"}, agent.Server{State: agent.Failed, Cause: "ECONNRESET"}},
		{[]string{connected}, agent.Server{State: agent.Pending}},
		{[]string{"Failed to fetch tools: secret", listed}, agent.Server{State: agent.Failed, Cause: "it lists no tools"}},
		{[]string{connected, listed, "Tool 'x' failed: Connection failed after"}, agent.Server{State: agent.Connected}},
		{[]string{"Starting connection", "Authentication required for HTTP server"}, agent.Server{State: agent.NeedsAuth, SignedIn: true}},
	} {
		write("my-notes", "2", "mine", launched, step.lines...)
		servers, _ := watch.Servers(session, launched.Add(time.Second))
		step.want.Name = "my.notes"
		step.want.Source = agent.FromUser
		assert.Equal(t, []agent.Server{step.want}, servers, step.lines)
	}

	write("claude-ai-Google-Drive", "2", "mine", launched, connected)
	servers, _ := watch.Servers(session, launched.Add(time.Minute))
	assert.Equal(t, agent.Server{Name: "claude.ai Google Drive", Source: agent.FromUser, State: agent.Connected}, servers[0])
}

func TestASlugCountsUTF16Units(t *testing.T) {
	assert.Equal(t, "-a--b--", slug("/a🚀b한_"))
}
