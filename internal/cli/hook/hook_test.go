package hook_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent/claude"
	"pantheon/internal/cli/hook"
	"pantheon/internal/home"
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
