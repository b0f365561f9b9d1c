package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

func (c *Commands) status(ctx context.Context, only string) (string, error) {
	status, err := c.Reports.Status(ctx)
	var lines, warnings []string
	for _, p := range status.Personas {
		if only != "" && only != p.Name {
			continue
		}
		lines = append(lines, fmt.Sprintf("**%s** is %s, with %d queued. %s.", p.Name, p.State, p.Queued, p.Usage))
		if work := p.Work.String(); work != "" {
			lines = append(lines, work+".")
		}
		for _, warning := range p.Warnings {
			if !slices.Contains(warnings, warning.InChat()) {
				warnings = append(warnings, warning.InChat())
			}
		}
	}
	return strings.Join(append([]string{"\n" + strings.Join(lines, "\n")}, warnings...), "\n\n"), err
}

func (c *Commands) jobs(ctx context.Context, only string, zone *time.Location) (string, error) {
	jobs, err := c.Reports.Jobs(ctx, "")
	var text string
	for _, job := range jobs {
		if only != "" && only != job.Persona {
			continue
		}
		next := "not again"
		if !job.Next.IsZero() {
			next = "next " + job.Next.In(zone).Format("Mon Jan 2 15:04")
		}
		text += fmt.Sprintf("\n- %s `%s` (`%s`): %s", job.Persona, job.Name, job.Schedule, next)
	}
	if text == "" {
		return "There is no job.", err
	}
	return "The jobs:\n" + text, err
}
