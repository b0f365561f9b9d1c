package launch

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/creack/pty"

	"pantheon/internal/home"
	"pantheon/internal/proc"
)

const (
	// signInMark is the variable by which the processes of one sign-in are found.
	signInMark = "PANTHEON_SIGN_IN"
	// signInGrace is how long a sign-in has to end, or its terminal to close, before that is forced.
	signInGrace = 2 * time.Second
	// maxSignInOutput is many times what a sign-in prints.
	maxSignInOutput = 256 << 10
)

// SignInProcess is a sign-in on a terminal of its own. If this program is killed, that terminal hangs up, which ends it.
type SignInProcess struct {
	terminal      *os.File
	root          proc.ID
	mark, scratch string
	spec          home.Spec
	printed       chan struct{}
	ended         chan struct{}
	err           error // set before ended is closed

	mu     sync.Mutex // guards output
	output []byte
}

// Start begins the sign-in without a browser. It ends with ctx. The caller must call Close.
func (s SignIn) Start(ctx context.Context) (*SignInProcess, error) {
	command, scratch, err := s.command(ctx, false)
	if err != nil {
		return nil, err
	}
	p := &SignInProcess{
		mark:    signInMark + "=" + rand.Text(),
		scratch: scratch,
		spec:    home.Spec{Env: command.Env, Secrets: s.secrets},
		printed: make(chan struct{}, 1),
		ended:   make(chan struct{}),
	}
	command.Env = append(command.Env, p.mark)
	// The terminal is so wide that no address is wrapped.
	p.terminal, err = pty.StartWithSize(command, &pty.Winsize{Rows: 50, Cols: 10_000})
	if err != nil {
		_ = os.RemoveAll(scratch) // the first error says more
		return nil, fmt.Errorf("the agent cannot be started: %w", err)
	}
	p.root = proc.Identify(command.Process.Pid)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		p.read()
	}()
	go func() {
		defer close(p.ended)
		p.err = command.Wait()
		select {
		case <-drained:
		case <-time.After(signInGrace): // a child still holds the terminal
		}
	}()
	return p, nil
}

func (p *SignInProcess) read() {
	buffer := make([]byte, 4096)
	for {
		n, err := p.terminal.Read(buffer)
		p.mu.Lock()
		p.output = append(p.output, buffer[:n]...)
		p.output = p.output[max(0, len(p.output)-maxSignInOutput):]
		p.mu.Unlock()
		select {
		case p.printed <- struct{}{}:
		default:
		}
		if err != nil {
			return
		}
	}
}

// Output returns what the terminal has shown so far, with its control codes.
func (p *SignInProcess) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.output)
}

// Redact masks the persona's secrets in a part of the output.
func (p *SignInProcess) Redact(text string) string { return p.spec.Redact(text) }

// Printed receives a value after Output has grown.
func (p *SignInProcess) Printed() <-chan struct{} { return p.printed }

// Ended is closed once the process has ended and Output is whole.
func (p *SignInProcess) Ended() <-chan struct{} { return p.ended }

// Err waits for the end, and returns nil if the agent has signed in.
func (p *SignInProcess) Err() error {
	<-p.ended
	return p.err
}

// Enter types a line.
func (p *SignInProcess) Enter(line string) error {
	_, err := p.terminal.WriteString(line + "\r")
	return err
}

// Close ends the process and all that it has started, and removes its folder.
func (p *SignInProcess) Close() {
	proc.EndTree(p.root, p.mark, signInGrace)
	<-p.ended
	_ = p.terminal.Close()      // nothing is left to write
	_ = os.RemoveAll(p.scratch) // it is in the system's folder for temporary files
}
