package table_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"pantheon/internal/cli/table"
)

func TestColumnsLineUpWithKoreanText(t *testing.T) {
	jobs := table.New("NAME", "LAST")
	jobs.Add("아침-브리핑", "answered")
	jobs.Note("오늘\n일정\x1b[2J")
	jobs.Add("poll", "")
	assert.Equal(t, "NAME         LAST\n아침-브리핑  answered\n    오늘 일정\npoll         -\n", jobs.String())
}

func TestAWideCellGoesOnBelowAndLosesNothing(t *testing.T) {
	jobs := table.New("PERSONA", "NAME", "ID")
	jobs.Add(strings.Repeat("x", 32), strings.Repeat("가", 64), "0123456789ab")
	jobs.Note(strings.Repeat("word ", 40))
	text := jobs.String()
	for line := range strings.Lines(text) {
		assert.LessOrEqual(t, ansi.StringWidth(line), table.Width, line)
	}
	assert.Equal(t, 32, strings.Count(text, "x"))
	assert.Equal(t, 64, strings.Count(text, "가"))
	assert.Equal(t, 40, strings.Count(text, "word"))
	assert.Contains(t, text, "0123456789ab")
}

func TestALinkInANoteStaysWhole(t *testing.T) {
	link := "https://example.com/" + strings.Repeat("a-", 50)
	trail := table.New("PLACE")
	trail.Add("slack:C1")
	trail.Note(link)
	assert.Contains(t, trail.String(), link)
}
