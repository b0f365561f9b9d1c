package command

import (
	"context"
	"errors"
)

func (c *Commands) model(context.Context, Command) (string, error) { return "", errors.ErrUnsupported }
