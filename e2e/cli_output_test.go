package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/cli/table"
	"pantheon/internal/store"
)

func TestAGuessedCommandIsAnsweredWithTheRightOne(t *testing.T) {
	w := newWorld(t)
	for typed, meant := range map[string]string{"start": "pantheon up", "stop pm": "pantheon down", "login --claude": "pantheon tools login"} {
		result := w.run(strings.Fields(typed)...)
		assert.Equal(t, 2, result.status)
		assert.Contains(t, result.stderr, meant)
	}
}

func TestTablesFitAndShowTheConfiguredZone(t *testing.T) {
	const name = "a-persona-with-the-longest-name0"
	const job = "매일-아침-일곱-시에-보내는-아주-긴-이름의-브리핑"
	zone, err := time.LoadLocation("Asia/Kathmandu") // no machine's zone is likely to share its minutes
	require.NoError(t, err)
	w := newWorld(t)
	w.configureWith(`timezone = "Asia/Kathmandu"`, w.persona(name), w.persona("pm"))
	w.ok("up")
	w.ok("jobs", "add", name, "SAY "+strings.Repeat("오늘의 일정 ", 30), "--schedule", farOff(0), "--name", job, "--timezone", "Asia/Seoul")
	w.ok("jobs", "run", name, job, "--wait")
	run := decode[[]store.Run](w, w.ok("jobs", "history", "--json"))[0]

	for _, command := range []string{"messages", "jobs", "jobs history", "tools", "usage", "status"} {
		text := w.ok(strings.Fields(command)...)
		if command == "status" {
			text, _, _ = strings.Cut(text, "\nSubscription") // sentences follow the tables
		}
		for line := range strings.Lines(text) {
			assert.LessOrEqual(t, ansi.StringWidth(line), table.Width, "%s:\n%s", command, text)
		}
	}
	for _, command := range []string{"messages", "messages " + string(run.Message), "jobs history", "history " + name} {
		assert.Contains(t, w.ok(strings.Fields(command)...), run.Due.In(zone).Format("15:04"), command)
	}
	assert.Regexp(t, `(?s)03:45.*07:00 \(Asia/Seoul\)`, w.ok("jobs"))
	assert.Contains(t, w.ok("logs"), "+05:45 level=")
}
