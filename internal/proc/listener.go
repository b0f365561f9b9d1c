package proc

import (
	"context"
	"net"
	"syscall"
)

// Listener returns the pid of the process that listens on a Unix socket, or 0. That process need not answer.
func Listener(ctx context.Context, socket string) (pid int) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return 0
	}
	defer conn.Close()
	withDescriptor, ok := conn.(syscall.Conn)
	if !ok {
		return 0
	}
	if raw, err := withDescriptor.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { pid = peerPID(int(descriptor)) }) // pid stays 0
	}
	return pid
}
