package main

import (
	"time"

	"golang.org/x/sys/unix"

	"pantheon/internal/proc"
)

const canFillDisk = true

// failWrites stands in for a full disk. It limits a process's file size to 0 for a while, so that each write to a file fails.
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
