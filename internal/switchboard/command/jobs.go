package command

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/control"
)

// JobControl is what !jobs works with.
type JobControl interface {
	Jobs(ctx context.Context, caller string) ([]control.Job, error)
}

func (c *Commands) jobs(ctx context.Context, command Command, zone *time.Location) (string, error) {
	if err := command.checkNoWords(); err != nil {
		return "", err
	}
	only := command.Named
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
