package agent

import (
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
)

// Version finds the number in what --version has printed.
func Version(output string) string {
	for word := range strings.FieldsSeq(output) {
		if word[0] >= '0' && word[0] <= '9' {
			return word
		}
	}
	return strings.TrimSpace(output)
}

// TooOld reports whether a version is known to be older than the oldest that Pantheon supports.
func (t Traits) TooOld(version string) bool {
	return isBefore(version, t.OldestVersion)
}

// ReconnectsByName reports whether a version may lack the command that reconnects all MCP servers at once.
func (t Traits) ReconnectsByName(version string) bool { return isBefore(version, t.ReconnectsAllSince) }

// TooOldForMod reports whether a version is known to be older than the oldest that is launched with the mod.
func (t Traits) TooOldForMod(version string) bool { return isBefore(version, t.ModSince) }

func isBefore(version, other string) bool {
	return other != "" && semver.IsValid("v"+version) && semver.Compare("v"+version, "v"+other) < 0
}

// WhyTooOld returns a whole sentence that says which version is needed.
func (t Traits) WhyTooOld(version string) string {
	return fmt.Sprintf("%s %s is too old: Pantheon needs %s or later.", t.Title, version, t.OldestVersion)
}
