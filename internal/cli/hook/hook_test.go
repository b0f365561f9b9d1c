package hook_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent/claude"
	"pantheon/internal/cli/hook"
	"pantheon/internal/home"
	"pantheon/internal/message"
)

func TestAnMCPCallThatCannotBeParsedIsDenied(t *testing.T) {
	folder := home.Home(t.TempDir()).Persona("pm")
	const call = `{"hook_event_name":"PreToolUse","tool_name":"mcp__mail__send",`
	for _, payload := range []string{call + `"mcp_server":"mail"}`, call + `"tool_input":{`} {
		result, err := hook.Handle(claude.Agent{}, folder, "launch", []byte(payload), time.Now())
		require.NoError(t, err)
		assert.Contains(t, string(result.Answer), `"permissionDecision":"deny"`)
	}
	_, err := hook.Handle(claude.Agent{}, folder, "launch", []byte(`{"hook_event_name":"Stop",`), time.Now())
	assert.Error(t, err, "a denial would make the turn go on")
}

func TestAPromptIsAReceiptEvenIfItsExactTextCannotBeWritten(t *testing.T) {
	folder := home.Home(t.TempDir()).Persona("pm")
	require.NoError(t, folder.Create())
	require.NoError(t, os.RemoveAll(folder.Inbox()))
	require.NoError(t, os.WriteFile(folder.Inbox(), nil, 0o600))
	id := message.NewID()
	require.NoError(t, folder.PendingPaste().Write(home.PendingPaste{ID: id, Open: true, Original: "a\ttab"}))

	payload := fmt.Appendf(nil, `{"hook_event_name":"UserPromptSubmit","prompt":%q}`, message.HeaderStart(id)+" a    tab")
	result, err := hook.Handle(claude.Agent{}, folder, "launch", payload, time.Now())
	require.NoError(t, err)
	assert.Contains(t, string(result.Answer), "could not be written")
	spool := home.Spool{Dir: home.SpoolDir(folder.Spool())}
	events, err := spool.List()
	require.NoError(t, err)
	require.Len(t, events, 1)
	receipt, err := spool.Read(events[0])
	require.NoError(t, err)
	assert.Equal(t, id, receipt.Message)
}
