package selftest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/proc"
	"pantheon/internal/store"
)

// Versions tries each new version of an agent before a restart brings it in. It belongs to one goroutine.
type Versions struct {
	Store    *store.Store
	Pantheon string
	files    map[string]file // by program
}

// file is a program's, as last seen.
type file struct {
	stamp   string
	judged  bool
	failure string
}

// Check returns why a program is unfit, if it is. The first version that is seen of it is taken as good.
func (v *Versions) Check(ctx context.Context, kind agent.Agent, program string, env []string) (string, error) {
	if v.files == nil {
		v.files = map[string]file{}
	}
	known, stamp := v.files[program], stampOf(program)
	if stamp != known.stamp || known.judged {
		// A file that has just changed may still be half written.
		v.files[program] = file{stamp, stamp == known.stamp, known.failure}
		return known.failure, nil
	}
	version := versionOf(ctx, program, env)
	stored, err := v.Store.Fact(ctx, "version of "+program)
	if err != nil {
		return known.failure, err
	}
	last, failure, _ := strings.Cut(stored, "\n")
	if stored != "" && version != last {
		failure = ""
		err := Run(ctx, v.Pantheon, kind, program, func(check control.Check) {
			if !check.OK {
				failure = fmt.Sprintf("%s is now %s, which fails the self-test at %q. The running sessions keep their version until they restart. "+
					"%s `pantheon doctor --selftest` has the details.", program, version, check.Check, check.Fix)
			}
		})
		if ctx.Err() != nil || err != nil && failure == "" {
			v.files[program] = file{stamp, true, known.failure}
			return known.failure, err
		}
	}
	v.files[program] = file{stamp, true, failure}
	return failure, v.Store.SetFact(ctx, time.Now(), "version of "+program, version+"\n"+failure, "")
}

func stampOf(program string) string {
	target, _ := filepath.EvalSymlinks(program)
	info, err := os.Stat(target)
	if err != nil {
		return ""
	}
	return fmt.Sprint(target, info.Size(), info.ModTime().UnixNano())
}

func versionOf(ctx context.Context, program string, env []string) string {
	const limit, maxBytes = time.Minute, 80
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	command := exec.CommandContext(ctx, program, "--version")
	command.Dir, command.Env = "/", env
	output, err := proc.Output(ctx, command, maxBytes)
	if version := agent.Version(output); err == nil && version != "" {
		return version
	}
	return "a version that does not run"
}
