package command_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/store"
	"pantheon/internal/usage"
)

func (r *recorder) LocalNow() time.Time { return time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC) }

func (r *recorder) UsageReport(ctx context.Context, period usage.Period, only string) (usage.Report, error) {
	status, err := r.Status(ctx)
	return usage.NewReport(period, status.Personas, []store.Use{{Persona: "pm", Day: "2030-01-10", Unsplit: 4200}}, only), err
}

func TestUsageTakesAPersonaAndANumberOfDays(t *testing.T) {
	write, _ := newChat(t)
	assert.Regexp(t, "(?s)last 7 days.*pm .*cto ", write("first", "!usage"))
	assert.NotContains(t, write("first", "!usage"), "4.2k")
	assert.Contains(t, write("first", "!usage pm 30"), "4.2k")
	assert.NotContains(t, write("first", "!usage cto 30"), "4.2k")
	assert.Contains(t, write("first", "!usage ctoo"), `"ctoo" is neither a persona nor a number of days`)
	assert.Contains(t, write("first", "!usage 0"), "from 1 to 366")
}
