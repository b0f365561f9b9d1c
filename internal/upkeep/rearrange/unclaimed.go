package rearrange

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"pantheon/internal/config"
	"pantheon/internal/cron"
	"pantheon/internal/home"
	"pantheon/internal/warning"
)

// Unclaimed warns of the chat tokens and the stored jobs that belong to no persona, as after a table was renamed by hand.
// It ignores the jobs that pantheon.toml declares, since those move or vanish with their persona's table.
func Unclaimed(source config.Source, settings *config.Config, jobs []cron.Entry, folders []home.Folder) warning.Warning {
	jobCounts := map[string]int{}
	for _, job := range jobs {
		if job.Source != cron.FromConfig && !slices.Contains(settings.Names(), job.Persona) {
			jobCounts[job.Persona]++
		}
	}
	left := source.UnclaimedTokens()
	for _, folder := range folders {
		// A token's name spells both - and _ as _, so take the persona's real spelling from its folder.
		spelled := strings.ToLower(config.Prefix(folder.Name()))
		if tokens, found := left[spelled]; found {
			delete(left, spelled)
			left[folder.Name()] = tokens
		}
	}
	for name, count := range jobCounts {
		left[name] = append(left[name], english.Plural(count, "stored job", ""))
	}
	var parts []warning.Warning
	for _, name := range slices.Sorted(maps.Keys(left)) {
		parts = append(parts, warning.New(warning.Unclaimed,
			fmt.Sprintf("There is no persona %s, so nobody has its %s.", name, english.WordSeries(left[name], "and")),
			fmt.Sprintf("If it has a new name, run `pantheon rename %s NEW`. Otherwise `pantheon remove %[1]s` deletes what is left.", name)))
	}
	return warning.Join(warning.Unclaimed, parts)
}
