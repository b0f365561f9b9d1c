package launch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
	"pantheon/internal/policy"
)

// Fingerprint returns a digest of the settings that take effect only in a new agent process. Neither an upgrade nor a
// watchdog started from another shell alters it.
func Fingerprint(p config.Persona, own mcpconfig.File) string {
	parts := []string{p.Agent, p.Command, p.Model, p.PermissionMode, p.Workspace}
	for _, path := range append([]string{p.Harness, p.Definition}, p.MoreHarness...) {
		// Permission to read a file outside the workspace is given at launch.
		if path != "" && !strings.HasPrefix(path, p.Workspace+"/") {
			parts = append(parts, path)
		}
	}
	parts = append(parts, p.Channels...)
	if p.PluginOff {
		parts = append(parts, "no plugin")
	}
	if p.Tools.Policy == policy.Own {
		parts = append(parts, fmt.Sprint("own ", p.Tools.NoBuiltIns))
	}
	for _, name := range slices.Sorted(maps.Keys(own.Servers)) {
		parts = append(parts, name, own.Servers[name].Compact())
	}
	for _, pattern := range p.Tools.Allow {
		if pattern.IsBuiltIn() {
			parts = append(parts, "allow "+string(pattern))
		}
	}
	for _, pattern := range p.Tools.Deny {
		parts = append(parts, "deny "+string(pattern))
	}
	return Digest(fmt.Appendf(nil, "%q %q %q %q %q", parts, p.Args, p.Dirs, EnvList(p.Env), EnvList(p.Secrets)))
}

// Digest returns a short hash of data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
