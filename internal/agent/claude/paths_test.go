package claude

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

func TestALogIsFoundHoweverEachFolderIsWrittenOnDisk(t *testing.T) {
	const typed = "/nowhere/문서/내 작업"
	for _, onDisk := range []string{typed, norm.NFD.String(typed), "/nowhere/" + norm.NFD.String("문서") + "/내 작업"} {
		session := agent.Session{Dir: typed, Env: config.Variables{"HOME": t.TempDir()}, Conversation: "mine"}
		log := filepath.Join(filepath.Dir(logsDirs(session)[0]), slug(onDisk), "mcp-logs-notes", "1")
		require.NoError(t, os.MkdirAll(filepath.Dir(log), 0o700))
		require.NoError(t, os.WriteFile(log, []byte(`{"debug":"Authentication required","sessionId":"mine"}`+"\n"), 0o600))
		servers, _ := Agent{}.WatchServers(nil).Servers(session, time.Now())
		require.Len(t, servers, 1, onDisk)
		assert.Equal(t, agent.NeedsAuth, servers[0].State)
	}
}

func TestRulesCoverALinkAndItsTarget(t *testing.T) {
	target := config.RealPath(t.TempDir())
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(target, link))
	require.NoError(t, os.WriteFile(filepath.Join(target, "pm.md"), nil, 0o600))
	rules := pantheonRules(agent.Launch{Inbox: link + "/inbox", Persona: config.Persona{Harness: link + "/pm.md"}})
	for _, folder := range []string{link, target} {
		assert.Contains(t, rules, "Read(/"+folder+"/pm.md)")
		assert.Contains(t, rules, "Read(/"+folder+"/inbox/**)")
	}
}
