package command

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"pantheon/internal/usage"
)

// UsageReports is what !usage works with.
type UsageReports interface {
	// UsageReport covers all personas if only is empty.
	UsageReport(ctx context.Context, period usage.Period, only string) (usage.Report, error)
	// LocalNow is the time in the configured zone.
	LocalNow() time.Time
}

// usage answers `!usage NAME DAYS`, in which both may be left out.
func (c *Commands) usage(ctx context.Context, command Command, zone *time.Location) (string, error) {
	period := usage.Period{Now: c.Reports.LocalNow().In(zone), Days: usage.DefaultDays}
	if len(command.Words) > 0 {
		days, err := strconv.Atoi(command.Text)
		if err != nil {
			return "", fmt.Errorf("%q is neither a persona nor a number of days: write `!usage`, `!usage 30` or `!usage NAME 30`", command.Text)
		}
		period.Days = days
	}
	if err := period.Check(); err != nil {
		return "", err
	}
	report, err := c.Reports.UsageReport(ctx, period, command.Named)
	if err != nil {
		return "", err
	}
	return "\n\n" + report.Markdown(), nil
}
