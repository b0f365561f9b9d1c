package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

var (
	provider  = regexp.MustCompile(`(?m)^model_provider\s*=\s*["']([^"']+)`)
	storedKey = regexp.MustCompile(`"OPENAI_API_KEY":\s*"`)
)

func pathOf(env config.Variables, name string) string {
	return filepath.Join(cmp.Or(env["CODEX_HOME"], filepath.Join(env["HOME"], ".codex")), name)
}

// Login reads Codex's files. A login that is kept in a keychain is found only by running Check.
func (Agent) Login(env config.Variables) agent.Login {
	login := agent.Login{Billing: "login", Check: []string{"login", "status"}, Stamp: agent.Stamp(pathOf(env, "auth.json"))}
	settings, _ := os.ReadFile(pathOf(env, "config.toml")) // both files may be missing
	stored, _ := os.ReadFile(pathOf(env, "auth.json"))
	if match := provider.FindSubmatch(settings); match != nil && string(match[1]) != "openai" {
		login.Billing = "provider"
		login.Found = true
	} else if storedKey.Match(stored) {
		login.Billing = "api_key"
	}
	return login
}
