package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"pantheon/internal/control"
)

// confirm asks a yes-or-no question, and returns nil only for a yes. undone is a past participle for the error's text:
// "removed" gives "nothing was removed".
func confirm(ctx context.Context, question, undone string) error {
	fmt.Fprintf(os.Stderr, "%s [y/N]: ", question)
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		if input := bufio.NewScanner(os.Stdin); input.Scan() {
			answers <- strings.ToLower(strings.TrimSpace(input.Text()))
		}
	}()
	select {
	case answer, isAnswered := <-answers:
		if !isAnswered {
			fmt.Fprintln(os.Stderr)
			return control.UsageError(fmt.Errorf("the input ended before the answer, so nothing was %s: use --yes in a script", undone))
		}
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
	}
	return errors.New("nothing was " + undone)
}
