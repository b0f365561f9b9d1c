package launch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
	"pantheon/internal/launch"
)

func TestAGuardedFolderIsKnownBehindALinkAndOnAVolume(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	require.NoError(t, os.MkdirAll(filepath.Join(user, "Documents", "notes"), 0o700))
	require.NoError(t, os.Symlink("Documents/notes", filepath.Join(user, "notes")))
	assert.Equal(t, "~/Documents", launch.PrivacyFolder(filepath.Join(user, "notes")))
	assert.Equal(t, "/Volumes", launch.PrivacyFolder("/Volumes/Work/notes"))
	assert.Empty(t, launch.PrivacyFolder(filepath.Join(user, "Documents-old")))
}

func TestOnlyAnAddressOnTheLocalNetworkIsLocal(t *testing.T) {
	env := config.Variables{"NAS": "10.0.0.2"}
	for address, want := range map[string]string{
		"http://user:secret@192.168.0.5:8123/mcp?key=secret": "192.168.0.5:8123",
		"https://NAS.local/mcp":                              "NAS.local:443",
		"http://[fd00::1]/":                                  "[fd00::1]:80",
		"http://nas:81":                                      "nas:81",
		"http://${NAS}/mcp":                                  "10.0.0.2:80",
		"${UNSET:-http://printer.lan}/mcp":                   "printer.lan:80",
		"http://127.0.0.1:8123":                              "",
		"http://localhost:8123":                              "",
		"https://local.example.com":                          "",
		"":                                                   "",
	} {
		definition := mcpconfig.Definition{RawMessage: fmt.Appendf(nil, `{"type":"http","url":%q}`, address)}
		assert.Equal(t, want, launch.LocalServerAddress(definition, env), address)
	}
}
