package switchboard

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pantheon/internal/launch"
	"pantheon/internal/proc"
)

const (
	transcribeLimit = 5 * time.Minute
	filePlaceholder = "{file}"
	maxTranscribed  = 100 << 10
)

// transcribe returns what the command prints for an audio file, whose path replaces {file} or else comes last.
func transcribe(ctx context.Context, argv []string, dir, path string) (string, error) {
	args := slices.Clone(argv[1:])
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, filePlaceholder) }) {
		args = append(args, filePlaceholder)
	}
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, filePlaceholder, path)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, transcribeLimit, fmt.Errorf("it did not end within %s", transcribeLimit))
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], args...)
	command.Dir = dir
	command.Env = launch.EnvList(launch.InheritedEnv(nil))
	output, err := proc.Output(ctx, command, maxTranscribed)
	text := strings.TrimSpace(strings.ToValidUTF8(output, ""))
	if err != nil {
		return "", fmt.Errorf("the transcribe command failed: %w", err)
	}
	if text == "" {
		return "", errors.New("the transcribe command heard no words")
	}
	return text, nil
}
