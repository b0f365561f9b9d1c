package proc

import "golang.org/x/sys/unix"

// Unread reports whether input waits in a terminal device that its program has not read.
func Unread(device string) bool {
	fd, err := unix.Open(device, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd) //nolint:errcheck // nothing was written
	waiting, err := unix.IoctlGetInt(fd, countInput)
	return err == nil && waiting > 0
}
