package proc

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// Output runs a command that was made with ctx, and returns the start of what it
// prints. When ctx ends, so do the command's children. Its standard error is dropped, as it may hold a secret.
func Output(ctx context.Context, command *exec.Cmd, maxBytes int) (string, error) {
	output := &cappedWriter{limit: maxBytes}
	command.Stdout = output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.WaitDelay = time.Second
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

// cappedWriter keeps the first limit bytes that are written to it, and discards the rest.
type cappedWriter struct {
	kept  []byte
	limit int
}

func (w *cappedWriter) Write(data []byte) (int, error) {
	room := w.limit - len(w.kept)
	w.kept = append(w.kept, data[:min(len(data), room)]...)
	return len(data), nil
}
