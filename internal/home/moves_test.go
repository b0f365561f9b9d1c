package home_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/home"
)

func TestOnlyWholePathsMove(t *testing.T) {
	moves := home.Moves{"/home/kim": "/home/kim/새 집", "/home/kim/.pantheon": "/srv/p", "/": "/nowhere"}
	for text, want := range map[string]string{
		"/home/kim":                         "/home/kim/새 집",
		"See /home/kim.":                    "See /home/kim/새 집.",
		"/home/kim/bin:/home/kim/go":        "/home/kim/새 집/bin:/home/kim/새 집/go",
		"Read(//home/kim/a/**)":             "Read(//home/kim/새 집/a/**)",
		"/home/kim/.pantheon/outgoing":      "/srv/p/outgoing",
		"/home/kim/.pantheon.old":           "/home/kim/새 집/.pantheon.old",
		"/home/kimchi /home/kim.lee / a":    "/home/kimchi /home/kim.lee / a",
		"rsync /home/kim kim@nas:/home/kim": "rsync /home/kim/새 집 kim@nas:/home/kim",
		"$PATH:/home/kim/bin":               "$PATH:/home/kim/새 집/bin",
		"/mnt/home/kim ./home/kim":          "/mnt/home/kim ./home/kim",
	} {
		assert.Equal(t, want, moves.Apply(text))
	}
}
