package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

const (
	// textMarker is put before an argument that is text, although it looks like a flag. No real argument can contain it.
	textMarker = "\x00"
	// These limits are how long a request, and a wait for an answer, are retried while a crashed watchdog comes back.
	sendRetryLimit  = 5 * time.Second
	awaitRetryLimit = time.Minute
)

func (a *app) sendCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "send NAME TEXT|-",
		Short: "Queue a message; - reads it from standard input",
		Args:  cobra.MinimumNArgs(2),
	}
	send := control.Send{}
	command.Flags().StringVar(&send.From, "from", "", "the sender's name")
	command.Flags().StringVar(&send.Thread, "thread", "", "a name for its conversation, with conversation = \"per-thread\"")
	command.Flags().BoolVar(&send.Wait, "wait", false, "wait for the answer, and print it")
	timeout := command.Flags().Duration("timeout", 0, "wait at most this long, such as 5m (implies --wait)")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		if *timeout < 0 {
			return control.UsageError(errors.New("--timeout cannot be negative"))
		}
		send.To = args[0]
		send.Key = rand.Text()
		if *timeout > 0 {
			send.Wait = true
		}
		send.Text, err = messageText(args[1:])
		if err != nil {
			return err
		}
		receipt, err := a.queue(ctx, send, *timeout)
		if err != nil {
			return err
		}
		if receipt.Note != "" {
			fmt.Fprintln(os.Stderr, receipt.Note+".")
		}
		if send.Wait {
			return a.printAnswer(ctx, receipt, *timeout, *asJSON)
		}
		return printReceipt(receipt, *asJSON)
	}
	return command
}

// queue hands a message to the watchdog. Without a timeout, the client's own limit applies.
func (a *app) queue(ctx context.Context, send control.Send, timeout time.Duration) (control.Receipt, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, max(timeout, sendRetryLimit), fmt.Errorf("%w. The message may still be queued", control.ErrNoAnswer))
		defer cancel()
	}
	return callWithRetry(ctx, a, send, a.client().Send)
}

func printReceipt(receipt control.Receipt, asJSON bool) error {
	if asJSON {
		return printJSON(receipt)
	}
	_, err := fmt.Println(receipt.ID)
	return err
}

// callWithRetry repeats a call while the watchdog is unreachable. The request must have a key that makes a repeat harmless.
func callWithRetry[Request, Result any](ctx context.Context, a *app, request Request, call func(context.Context, Request) (Result, error)) (Result, error) {
	for start := time.Now(); ; {
		receipt, err := call(ctx, request)
		if !errors.Is(err, control.ErrUnreachable) {
			return receipt, err
		}
		// Retry only if a watchdog is likely to answer soon. A socket file that nobody answers means a crash, after which the
		// service manager restarts the watchdog. A live watchdog without a socket is renaming or removing a persona.
		_, statErr := os.Stat(a.home.ControlSocket())
		holder, _ := a.home.Watchdog().Read()
		willAnswer := statErr == nil || holder.Alive()
		if !willAnswer || time.Since(start) > sendRetryLimit {
			return receipt, err
		}
		if err := pause(ctx); err != nil {
			return receipt, err
		}
	}
}
