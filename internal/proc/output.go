package proc

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// Output runs a command that was made with ctx, and returns the start of what it
// prints. When ctx ends, so do the command's children. Its errors are dropped, as they may hold a secret.
func Output(ctx context.Context, command *exec.Cmd, maxBytes int) (string, error) {
	output := &head{room: maxBytes}
	command.Stdout, command.SysProcAttr, command.WaitDelay = output, &syscall.SysProcAttr{Setpgid: true}, time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	err := command.Run()
	switch {
	case command.ProcessState != nil && command.ProcessState.Success():
		err = nil // a child that keeps the output open is no failure
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return string(output.kept), err
}

type head struct {
	kept []byte
	room int
}

func (h *head) Write(data []byte) (int, error) {
	h.kept = append(h.kept, data[:min(len(data), h.room-len(h.kept))]...)
	return len(data), nil
}
