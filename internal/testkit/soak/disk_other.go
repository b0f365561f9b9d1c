//go:build !linux

package main

import (
	"errors"
	"time"

	"pantheon/internal/proc"
)

// canFillDisk is false, because only Linux can limit a process that is already running.
const canFillDisk = false

func failWrites(proc.ID, time.Duration) error { return errors.ErrUnsupported }
