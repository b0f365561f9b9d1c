package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/control"
	"pantheon/internal/usage"
)

func (c *Commands) status(ctx context.Context, only string) (string, error) {
	status, err := c.Reports.Status(ctx)
	var lines, warnings []string
	personas := slices.DeleteFunc(status.Personas, func(p control.Persona) bool { return only != "" && only != p.Name })
	for _, p := range personas {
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
	for _, group := range usage.Groups(personas, c.Reports.LocalNow()) {
		lines = append(lines, group.String())
	}
	return strings.Join(append([]string{"\n" + strings.Join(lines, "\n")}, warnings...), "\n\n"), err
}
