package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

const (
	// textMark cannot be in a real argument.
	textMark = "\x00"
	// How long a watchdog that has died may take to come back.
	sendPatience = 5 * time.Second
	waitPatience = time.Minute
)

// protectText keeps a message such as "- first item" from being read as a flag.
func protectText(args []string) []string {
	if len(args) == 0 || !slices.Contains([]string{"send", "jobs", "post", "delegate", "reply", "memory"}, args[0]) {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(name, "-") && strings.ContainsFunc(name, unicode.IsSpace) {
			args[i] = textMark + arg
		}
	}
	return args
}

func unmark(text string) string { return strings.ReplaceAll(text, textMark, "") }

func (a *app) sendCommand() *cobra.Command {
	command := &cobra.Command{Use: "send NAME TEXT|-", Short: "Queue a message; - reads it from standard input", Args: cobra.MinimumNArgs(2)}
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
		send.To, send.Key, send.Wait = args[0], rand.Text(), send.Wait || *timeout > 0
		if send.Text, err = messageText(args[1:]); err != nil {
			return err
		}
		receipt, err := repeating(ctx, a, send, a.client().Send)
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

func printReceipt(receipt control.Receipt, asJSON bool) error {
	if asJSON {
		return printJSON(receipt)
	}
	_, err := fmt.Println(receipt.ID)
	return err
}

func messageText(words []string) (string, error) {
	text := unmark(strings.Join(words, " "))
	if text == "-" {
		signal.Reset() // Ctrl+C must end a wait for input
		data, err := io.ReadAll(io.LimitReader(os.Stdin, message.MaxBytes+1))
		if err != nil {
			return "", err
		}
		text = string(data)
	}
	if err := message.CheckText(text); err != nil {
		return "", control.UsageError(err)
	}
	return text, nil
}

// repeating is for a request whose key makes it harmless to make twice.
func repeating[Request, Result any](ctx context.Context, a *app, request Request, call func(context.Context, Request) (Result, error)) (Result, error) {
	for start := time.Now(); ; {
		receipt, err := call(ctx, request)
		if !errors.Is(err, control.ErrUnreachable) {
			return receipt, err
		}
		// A socket that nobody answers means a crash, after which a service brings the watchdog back.
		if _, noSocket := os.Stat(a.home.ControlSocket()); noSocket != nil || time.Since(start) > sendPatience {
			return receipt, err
		}
		if err := pause(ctx); err != nil {
			return receipt, err
		}
	}
}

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

// await outlasts a restart of the watchdog. With an error, the receipt says where the message stands.
func (a *app) await(ctx context.Context, id message.ID, timeout time.Duration) (control.Receipt, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
		defer cancel()
	}
	for lostAt := time.Now(); ; {
		asked := time.Now()
		receipt, err := a.client().Await(ctx, id)
		if err == nil {
			return receipt, nil
		}
		if time.Since(asked) > time.Second {
			lostAt = time.Now()
		}
		if receipt = a.stored(id); receipt.State.Ended() {
			return receipt, nil
		}
		if !errors.Is(err, control.ErrUnreachable) || time.Since(lostAt) > waitPatience {
			receipt.Reason = err.Error()
			return receipt, fmt.Errorf("%w; the message is not lost, and `pantheon messages %s` follows it", err, id)
		}
		_ = pause(ctx) // the next call reports an ended ctx
	}
}

// stored reads a message's state without the watchdog.
func (a *app) stored(id message.ID) control.Receipt {
	ctx := context.Background()
	if db, err := store.OpenReadOnly(ctx, a.home.Database()); err == nil {
		defer db.Close()
		if m, err := db.Message(ctx, id); err == nil {
			return control.ReceiptOf(m, caller() != "")
		}
	}
	return control.Receipt{ID: id, State: message.Queued}
}
