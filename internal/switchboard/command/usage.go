package command

import (
	"context"
	"errors"
	"time"
)

// UsageReports is what !usage works with.
type UsageReports interface{}

func (c *Commands) usage(context.Context, Command, *time.Location) (string, error) {
	return "", errors.ErrUnsupported
}
