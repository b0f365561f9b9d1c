package doctor

import (
	"context"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
)

func TestAMacThatWillSleepGetsAWarning(t *testing.T) {
	const (
		sleeps  = "System-wide power settings:\nCurrently in use:\n disksleep            0\n sleep                1 (sleep prevented by caffeinate)\n displaysleep         0\n"
		mains   = "Now drawing from 'AC Power'\n"
		battery = "Now drawing from 'Battery Power'\n"
	)
	for _, c := range []struct {
		settings, power string
		keepAwake       bool
		text            string
		warns           bool
	}{
		{sleeps, mains, true, "keeps this Mac awake", false},
		{sleeps, battery, true, "on its battery", true},
		{sleeps, mains, false, "keep_awake is off", true},
		{" sleep                0\n", mains, false, "set not to sleep", false},
		{" SleepDisabled\t\t1\n" + sleeps, battery, false, "disabled", false},
	} {
		var f findings
		f.judgeSleep(c.settings, c.power, c.keepAwake)
		assert.Contains(t, f.checks[0].Text, c.text)
		assert.Equal(t, c.warns, f.checks[0].Warning, c.text)
	}
}

func TestTheLocalNetworkIsJudgedByWhatAServiceWouldMeet(t *testing.T) {
	servers := []agent.Configured{
		{Name: "nas", Definition: mcpconfig.Definition{RawMessage: []byte(`{"url":"http://192.168.0.5:8123/mcp"}`)}},
		{Name: "notes", Definition: mcpconfig.Definition{RawMessage: []byte(`{"command":"notes"}`)}},
	}
	addresses := localAddresses(servers, config.Variables{"ANTHROPIC_BASE_URL": "http://gpu.local:4000", "NO_PROXY": "nas.local", "HTTPS_PROXY": "http://127.0.0.1:1"})
	require.Equal(t, map[string]string{`its MCP server "nas"`: "192.168.0.5:8123", "its ANTHROPIC_BASE_URL": "gpu.local:4000"}, addresses)

	denied := &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", syscall.EHOSTUNREACH)}
	for _, c := range []struct {
		err          error
		underLaunchd bool
		text         string
		ok, warns    bool
	}{
		{denied, true, "macOS denies", false, false},
		{os.ErrDeadlineExceeded, true, "does not answer", true, true},
		{nil, false, "deny to a login service", true, true},
		{nil, true, "reaches", true, false},
	} {
		var f findings
		f.checkLocalNetwork(t.Context(), addresses, c.underLaunchd, func(context.Context, string) error { return c.err })
		require.Len(t, f.checks, 2)
		assert.Contains(t, f.checks[1].Text, c.text)
		assert.Equal(t, c.ok, f.checks[1].OK, c.text)
		assert.Equal(t, c.warns, f.checks[1].Warning, c.text)
	}
}
