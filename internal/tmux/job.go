package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"pantheon/internal/proc"
)

var shellVariable = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// Succeeds runs a command as a child of the server, and reports whether it has exited with 0 within the limit.
// Such a child has the rights of a pane, which on a Mac are those of the session that started the server.
// The error is for a command that could not be run there, or did not end in time.
func (s Server) Succeeds(ctx context.Context, limit time.Duration, env []string, argv ...string) (bool, error) {
	// The variables may be secrets, so they travel in a private file and never in an argument.
	script, err := os.CreateTemp(filepath.Dir(s.ConfigFile), ".job-")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.Remove(script.Name()) }() // it is gone already if the job has started
	mark := "PANTHEON_TMUX_JOB=" + filepath.Base(script.Name())
	_, err = script.WriteString(jobScript(append([]string{mark}, env...), argv))
	if err := errors.Join(err, script.Close()); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	command := strings.ReplaceAll("/bin/sh "+shellescape.Quote(script.Name()), "#", "##")
	out, err := s.runUntilDone(ctx, "", "if-shell", command, "display-message -p succeeded", "display-message -p failed")
	if ctx.Err() != nil {
		proc.EndTree(proc.ID{}, mark, 0) // the server lets a job outlive its client
		return false, ctx.Err()
	}
	return strings.TrimSpace(out) == "succeeded", err
}

func jobScript(env, argv []string) string {
	var script strings.Builder
	script.WriteString("/bin/rm -f \"$0\"\ncd /\n")
	for _, entry := range env {
		if shellVariable.MatchString(entry) {
			fmt.Fprintf(&script, "export %s\n", shellescape.Quote(entry))
		}
	}
	fmt.Fprintf(&script, "exec %s </dev/null >/dev/null 2>&1\n", shellescape.QuoteCommand(argv))
	return script.String()
}
