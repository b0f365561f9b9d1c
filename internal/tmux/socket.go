package tmux

import (
	"os"
	"slices"
	"syscall"
	"time"

	"pantheon/internal/proc"
)

// HasSocket reports whether the socket's file is there.
func (s Server) HasSocket() bool {
	_, err := os.Stat(s.Socket)
	return err == nil
}

// RestoreSocket has a server make its deleted socket again, and reports whether it did. Any other process is left alone.
func (s Server) RestoreSocket(process proc.ID) bool {
	if !s.isServer(process.Args()) {
		return false
	}
	process.Signal(syscall.SIGUSR1) // tmux(1) has this signal for just that
	for start := time.Now(); time.Since(start) < time.Second; time.Sleep(10 * time.Millisecond) {
		if s.HasSocket() {
			return true
		}
	}
	return false
}

// Processes finds the servers that were started on this socket, without connecting to it. If the socket has been
// deleted, there may be several.
func (s Server) Processes() []proc.ID { return proc.Find(s.isServer) }

// isServer goes by the command line, which a server keeps from the command that started it: Spawn's, or a systemd unit's.
func (s Server) isServer(args []string) bool {
	if len(args) == 0 {
		return false
	}
	return slices.Equal(args[1:], s.Args("start-server")) || slices.Equal(args[1:], s.Args("-D"))
}
