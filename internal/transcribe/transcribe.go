// Package transcribe runs the user's command that turns speech into text.
package transcribe

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pantheon/internal/environ"
	"pantheon/internal/proc"
)

const (
	limit       = 5 * time.Minute
	placeholder = "{file}"
	maxBytes    = 100 << 10
)

// File returns what the command prints for an audio file, whose path replaces {file} or else comes last.
func File(ctx context.Context, argv []string, dir, path string) (string, error) {
	args := slices.Clone(argv[1:])
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, placeholder) }) {
		args = append(args, placeholder)
	}
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, placeholder, path)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not end within %s", limit))
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], args...)
	command.Dir, command.Env = dir, environ.List(environ.ForAgent(nil))
	output, err := proc.Output(ctx, command, maxBytes)
	text := strings.TrimSpace(strings.ToValidUTF8(output, ""))
	if err != nil {
		return "", fmt.Errorf("the transcribe command failed: %w", err)
	}
	if text == "" {
		return "", errors.New("the transcribe command heard no words")
	}
	return text, nil
}
