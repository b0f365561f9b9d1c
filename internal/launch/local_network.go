package launch

import (
	"cmp"
	"encoding/json"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
)

// LocalAddress returns the host and port of a URL on the local network, or "" for any other URL.
// From macOS 15, a login service needs permission to reach such an address. Loopback needs none.
func LocalAddress(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !isLocalHost(strings.ToLower(parsed.Hostname())) {
		return ""
	}
	return net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPorts[parsed.Scheme], "80"))
}

var defaultPorts = map[string]string{"https": "443", "wss": "443"}

// isLocalHost judges a host by its spelling and does not resolve it, because macOS may deny even the lookup of a .local name.
func isLocalHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsPrivate() || ip.IsLinkLocalUnicast()
	}
	if !strings.Contains(host, ".") {
		return host != "" && host != "localhost"
	}
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(host, suffix) }
	return slices.ContainsFunc([]string{".local", ".lan", ".home.arpa"}, hasSuffix)
}

// LocalServerAddress is LocalAddress for an MCP server, whose URL may use the persona's variables.
func LocalServerAddress(definition mcpconfig.Definition, env config.Variables) string {
	var server struct{ URL string }
	_ = json.Unmarshal(definition.RawMessage, &server) // a server without a URL has no address
	return LocalAddress(os.Expand(server.URL, func(use string) string {
		name, fallback, _ := strings.Cut(use, ":-")
		return cmp.Or(env[name], fallback)
	}))
}
