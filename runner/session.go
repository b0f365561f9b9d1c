package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"

	"pantheon/internal/home"
	"pantheon/internal/proc"
)

const (
	tailBytes = 16 << 10
	// quitWithin is how soon after a quit key a clean exit must come to count as a person quitting the agent.
	quitWithin = 30 * time.Second
)

var (
	// suspendKey matches Ctrl+Z in each keyboard encoding. The key is dropped, because the pane has no shell to type `fg` into.
	suspendKey = regexp.MustCompile(`\x1a|\x1b\[(27;5;122~|122;5u)`)
	// Ctrl+C and Ctrl+D.
	quitKey = regexp.MustCompile(`[\x03\x04]|\x1b\[(27;5;(99|100)~|(99|100);5u)`)
	// The quit keys, Enter and Escape: the keys with which a person confirms or cancels something.
	decisiveKey = regexp.MustCompile(quitKey.String() + `|\r|^\x1b$|\x1b\[27u`)
	// paneVariables are copied from the pane's environment. The agent's other variables come from launch.json.
	paneVariables = []string{"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"}
)

// session is one running agent.
type session struct {
	pane      *terminal
	command   *exec.Cmd
	pty       *os.File
	agent     proc.ID
	device    string
	touched   atomic.Bool
	quitKeyAt atomic.Int64 // in Unix milliseconds

	mu   sync.Mutex // guards tail
	tail []byte
}

// start runs the agent on a new PTY of the pane's size.
func (t *terminal) start(spec home.Spec) (*session, error) {
	t.reset()
	command := exec.Command(spec.Program, spec.Args...) //nolint:noctx // wait ends the whole tree
	command.Dir = spec.Dir
	for _, name := range paneVariables {
		if value, ok := os.LookupEnv(name); ok {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	command.Env = append(command.Env, spec.Env...)
	file, device, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer device.Close()
	command.Stdin = device
	command.Stdout = device
	command.Stderr = device
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	_ = pty.InheritSize(os.Stdin, file)
	if err := command.Start(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &session{
		pane:    t,
		command: command,
		pty:     file,
		device:  device.Name(),
		agent:   proc.Identify(command.Process.Pid),
	}, nil
}

// wait relays input and output until the agent exits or ctx ends. It then calls endTree to end the processes that are left.
func (s *session) wait(ctx context.Context, endTree func(agentHasExited bool)) ending {
	started := time.Now()
	exited, drained := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(exited)
		_ = s.command.Wait() // ProcessState has the result
	}()
	go func() {
		defer close(drained)
		s.relayOutput()
	}()
	go s.relayInput(exited)

	select {
	case <-exited:
		endTree(true)
	case <-ctx.Done():
		endTree(false)
		<-exited
	}
	select {
	case <-drained:
	case <-time.After(time.Second): // a process that could not be ended holds the PTY
	}
	_ = s.pty.Close()
	s.pane.reset()
	return s.describeEnding(started)
}

// describeEnding says how the agent ended. It must be called after the agent has exited.
func (s *session) describeEnding(started time.Time) ending {
	end := ending{output: s.output(), lifetime: time.Since(started), touched: s.touched.Load()}
	end.quit = s.command.ProcessState.Success() && time.Since(time.UnixMilli(s.quitKeyAt.Load())) < quitWithin
	end.how = fmt.Sprintf("exited with status %d", s.command.ProcessState.ExitCode())
	if status, ok := s.command.ProcessState.Sys().(syscall.WaitStatus); ok {
		sig := syscall.Signal(status.ExitStatus() - 128) // as a program or its wrapper reports a signal
		if status.Signaled() {
			sig = status.Signal()
			end.how = fmt.Sprintf("was ended by signal %d (%s)", sig, sig)
		}
		end.killed = sig == syscall.SIGKILL || sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGINT
	}
	return end
}

func (s *session) relayOutput() {
	buffer := make([]byte, 32<<10)
	for {
		n, err := s.pty.Read(buffer)
		s.mu.Lock()
		s.tail = append(s.tail, buffer[:n]...)
		if len(s.tail) > 2*tailBytes {
			s.tail = append(s.tail[:0], s.tail[len(s.tail)-tailBytes:]...)
		}
		s.mu.Unlock()
		_, _ = os.Stdout.Write(buffer[:n]) // keep draining, even when the pane is gone
		if err != nil {
			return
		}
	}
}

func (s *session) relayInput(exited <-chan struct{}) {
	for {
		select {
		case <-exited:
			return
		case <-s.pane.resized:
			_ = pty.InheritSize(os.Stdin, s.pty)
		case keys := <-s.pane.input:
			// Keys that come before the agent has drawn anything were meant for the previous agent.
			if !s.hasDrawn() {
				continue
			}
			if !s.touched.Load() && decisiveKey.Match(keys) {
				s.touched.Store(true)
			}
			if quitKey.Match(keys) {
				s.quitKeyAt.Store(time.Now().UnixMilli())
			}
			_, _ = s.pty.Write(suspendKey.ReplaceAll(keys, nil)) // it fails once the agent has ended
		}
	}
}

func (s *session) hasDrawn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.tail) > 0
}

func (s *session) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.tail)
}
