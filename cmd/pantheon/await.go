package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

func (a *app) printAnswer(ctx context.Context, queued control.Receipt, timeout time.Duration, asJSON bool) error {
	receipt, err := a.await(ctx, queued.ID, timeout)
	switch {
	case asJSON:
		err = errors.Join(err, printJSON(receipt))
	case receipt.Reply != "":
		if term.IsTerminal(int(os.Stdout.Fd())) {
			receipt.Reply = stripControl(receipt.Reply)
		}
		_, err = fmt.Println(receipt.Reply)
	}
	if err != nil {
		return err
	}
	_ = a.client().Ack(ctx, receipt.ID) // at worst the answer also comes as a message
	if receipt.State != message.Answered {
		return fmt.Errorf("message %s ended as %s: %s", receipt.ID, receipt.State, stripControl(receipt.Reason))
	}
	for _, note := range []string{receipt.Reason, receipt.Note} {
		if note != "" {
			fmt.Fprintln(os.Stderr, note+".")
		}
	}
	return nil
}

// await waits for a message to end, even across a restart of the watchdog. If it fails, the receipt still gives the message's
// state.
func (a *app) await(ctx context.Context, id message.ID, timeout time.Duration) (control.Receipt, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
		defer cancel()
	}
	for lostAt := time.Now(); ; {
		calledAt := time.Now()
		receipt, err := a.client().Await(ctx, id)
		if err == nil {
			return receipt, nil
		}
		// A call that lasted this long had reached a watchdog, so the outage begins only now.
		if time.Since(calledAt) > time.Second {
			lostAt = time.Now()
		}
		receipt = a.storedReceipt(id)
		if receipt.State.Ended() {
			return receipt, nil
		}
		if !errors.Is(err, control.ErrUnreachable) || time.Since(lostAt) > awaitRetryLimit {
			receipt.Reason = err.Error()
			return receipt, fmt.Errorf("%w; the message is not lost, and `pantheon messages %s` follows it", err, id)
		}
		_ = pause(ctx) // the next call reports an ended ctx
	}
}

// storedReceipt reads a message's state from the database, without the watchdog.
func (a *app) storedReceipt(id message.ID) control.Receipt {
	ctx := context.Background()
	if db, err := store.OpenReadOnly(ctx, a.home.Database()); err == nil {
		defer db.Close()
		if m, err := db.Message(ctx, id); err == nil {
			return control.ReceiptOf(m, caller() != "")
		}
	}
	return control.Receipt{ID: id, State: message.Queued}
}
