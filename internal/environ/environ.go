// Package environ decides which of the user's environment variables pass on.
// Everything else is withheld: a stray API key would bill, a chat token would
// let a session take another's bot, and an agent's own markers change how it runs.
package environ

import (
	"cmp"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"pantheon/internal/config"
)

var (
	basic   = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ"}
	network = []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
	}
	// These are good for one login only.
	session = []string{"TMPDIR", "COLORTERM", "SSH_AUTH_SOCK"}
)

// ForTmux is the tmux server's environment. A proxy's address can hold a password, so it is left out.
func ForTmux() config.Variables { return pick(basic, session) }

// ForService is what a login service is given in writing. extra names more variables.
func ForService(extra []string) config.Variables { return pick(basic, network, extra) }

// ForAgent is what an agent inherits. extra names more variables.
func ForAgent(extra []string) config.Variables { return pick(basic, network, session, extra) }

func pick(lists ...[]string) config.Variables {
	names := slices.Concat(lists...)
	picked := config.Variables{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(names, name) || strings.HasPrefix(name, "LC_") {
			picked[name] = value
		}
	}
	picked["PATH"] = cmp.Or(picked["PATH"], "/usr/local/bin:/usr/bin:/bin")
	if lang := picked["LANG"]; lang == "" || lang == "C" || lang == "POSIX" {
		picked["LANG"] = "C.UTF-8"
		if runtime.GOOS == "darwin" {
			picked["LANG"] = "en_US.UTF-8"
		}
	}
	return picked
}

// List returns the variables as sorted NAME=value entries.
func List(variables config.Variables) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		entries = append(entries, name+"="+variables[name])
	}
	return entries
}
