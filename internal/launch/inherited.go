package launch

import (
	"cmp"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"pantheon/internal/config"
)

// Only these variables of the user's pass on. Everything else is withheld: a stray API key would bill,
// a chat token would let a session take another's bot, and an agent's own markers change how it runs.
var (
	basicVariables   = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ"}
	networkVariables = []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
	}
	// These are valid only until the user logs out, so they are not written into a service.
	sessionVariables = []string{"TMPDIR", "COLORTERM", "SSH_AUTH_SOCK"}
)

// TmuxEnv is the tmux server's environment. It has no proxy variables, because a proxy's address can hold a password.
func TmuxEnv() config.Variables { return pickVariables(basicVariables, sessionVariables) }

// ServiceEnv is the environment that is written into a login service's files. extra names more variables.
func ServiceEnv(extra []string) config.Variables {
	return pickVariables(basicVariables, networkVariables, extra)
}

// InheritedEnv is what an agent inherits. extra names more variables.
func InheritedEnv(extra []string) config.Variables {
	return pickVariables(basicVariables, networkVariables, sessionVariables, extra)
}

func pickVariables(lists ...[]string) config.Variables {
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

// EnvList returns the variables as sorted NAME=value entries.
func EnvList(variables config.Variables) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		entries = append(entries, name+"="+variables[name])
	}
	return entries
}
