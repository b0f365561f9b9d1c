package command

import (
	"context"
	"errors"
)

// SignIns is what !login works with.
type SignIns interface{}

func (c *Commands) login(context.Context, Command) (string, error) { return "", errors.ErrUnsupported }
