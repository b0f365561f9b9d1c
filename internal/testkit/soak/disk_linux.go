package main

import (
	"time"

	"golang.org/x/sys/unix"

	"pantheon/internal/proc"
)

const canFillDisk = true

// failWrites has every write of a process to a file fail for a while.
func failWrites(process proc.ID, duration time.Duration) error {
	var usual unix.Rlimit
	if err := unix.Prlimit(process.PID, unix.RLIMIT_FSIZE, nil, &usual); err != nil {
		return err
	}
	if err := unix.Prlimit(process.PID, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil); err != nil {
		return err
	}
	time.Sleep(duration)
	return unix.Prlimit(process.PID, unix.RLIMIT_FSIZE, &usual, nil)
}
