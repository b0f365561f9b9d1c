package claude

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pantheon/internal/config"
)

// maxSpellings limits the folders that are searched for one workspace's logs.
const maxSpellings = 32

// withTargets returns each path as it is written and as its links lead, since Claude Code wants permission for both.
// It adds their composed forms, into which a terminal turns decomposed Hangul.
func withTargets(paths ...string) []string {
	var all []string
	for _, path := range paths {
		target := config.RealPath(path)
		all = appendNew(all, path, target, norm.NFC.String(path), norm.NFC.String(target))
	}
	return all
}

// spellings returns the ways in which a path may be written on disk, the given one first. A Mac finds a folder by its
// composed or its decomposed name, and each folder of a path keeps the form in which it was made.
func spellings(path string) []string {
	mixed := []string{""}
	for name := range strings.SplitAfterSeq(path, "/") {
		var longer []string
		for _, start := range mixed {
			longer = appendNew(longer, start+name, start+norm.NFC.String(name), start+norm.NFD.String(name))
		}
		mixed = longer[:min(len(longer), maxSpellings)]
	}
	return appendNew(mixed, norm.NFC.String(path), norm.NFD.String(path))
}

func appendNew(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
