// Package awake keeps a Mac on mains power from sleeping, which would stop its chats and jobs.
package awake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"pantheon/internal/launch"
)

// restartGap keeps a caffeinate that ends at once from being started, and reported, every second.
const restartGap = time.Minute

// Keeper owns at most one caffeinate. Only one goroutine may use it, and the zero value is ready.
type Keeper struct {
	process *os.Process // nil while none runs
	ended   chan error
	startAt time.Time // the earliest time for the next start
}

// Step starts or ends caffeinate as wanted, and starts one again that has ended. It returns each failure once.
func (k *Keeper) Step(ctx context.Context, now time.Time, wanted bool) error {
	if !wanted {
		k.Stop()
		return nil
	}
	select {
	case err := <-k.ended:
		k.process = nil
		return fmt.Errorf("caffeinate has ended: %w", cmp.Or(err, errors.New("it gave no reason")))
	default:
	}
	if k.process != nil || now.Before(k.startAt) {
		return nil
	}
	k.startAt = now.Add(restartGap)
	return k.start(ctx)
}

func (k *Keeper) start(ctx context.Context) error {
	program, err := launch.MacProgram("caffeinate")
	if err != nil {
		return err
	}
	// -s holds only on mains power. With -w it ends with this process, even if that is killed.
	command := exec.CommandContext(context.WithoutCancel(ctx), program, "-s", "-w", strconv.Itoa(os.Getpid()))
	command.Env = launch.EnvList(launch.TmuxEnv())
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	k.process = command.Process
	k.ended = ended
	return nil
}

// Stop lets the Mac sleep again. It returns when caffeinate is gone.
func (k *Keeper) Stop() {
	if k.process != nil {
		_ = k.process.Kill() // it may have just ended
		<-k.ended            //nolint:errcheck // it says only that the process was killed
	}
	*k = Keeper{}
}
