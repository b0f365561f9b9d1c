package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
