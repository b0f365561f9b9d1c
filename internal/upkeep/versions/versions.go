// Package versions keeps an update of an agent from breaking a persona. It tries each new version with the
// self-test, and keeps the last good one in the home, which is launched until a newer one passes.
package versions

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/proc"
	"pantheon/internal/warning"
)

// A persona's loop waits only briefly for --version. The review, which holds nothing up, waits longer.
const briefWait, longWait = 5 * time.Second, time.Minute

// Keeper knows the versions of each program that a persona uses. It is safe for concurrent use.
type Keeper struct {
	Home home.Home
	// SelfTest returns the first check that fails in a trial, or a check that is OK.
	SelfTest func(ctx context.Context, trial Trial) (control.Check, error)
	// Tell sends the owner a notice, unless the last notice on that subject had the same id.
	Tell func(ctx context.Context, subject, id, news string) error

	mu       sync.Mutex // guards programs
	programs map[string]*program
}

// Use is one persona's use of a program.
type Use struct {
	Persona string
	// KeysOnly is true if the persona's configuration rules out the mod.
	KeysOnly bool
	Agent    agent.Agent
	// Command and SearchPath are as configured. They name the program whether or not it is installed now.
	Command, SearchPath string
	// Installed is where the command was found. It is empty while the program is missing.
	Installed string
	Env       []string
	// Running is what the persona's process was launched from. Answered is true once that process has answered a prompt.
	Running  Build
	Answered bool
}

// Build is one state of a program's file. Version is empty if the program does not run.
type Build struct {
	Version string `json:"version"`
	Stamp   string `json:"stamp"`
}

// Choice is what a persona is to launch.
type Choice struct {
	// Program is the installed program. A launch starts Kept in its place if it is no longer the build that passed.
	Program string
	Kept    home.KeptProgram
	// Version is that of the program that a launch would start now. It is empty if that does not run.
	Version string
	// Proven is true if that program is known to work.
	Proven bool
	// Failure says why the installed version must not be used, if the self-test has found that.
	Failure warning.Warning
	// WhyKeys says why Version must be launched without the mod, if the self-test has found that.
	WhyKeys string
}

// AgeWarning warns if the version that would be launched is older than Pantheon supports.
func (c Choice) AgeWarning(traits agent.Traits) warning.Warning {
	if !traits.TooOld(c.Version) {
		return warning.Absent(warning.AgentTooOld)
	}
	return warning.New(warning.AgentTooOld, traits.WhyTooOld(c.Version), traits.Upgrade)
}

// Choose returns what a persona is to launch. It runs the program's --version when its file has changed.
// The first version needs no self-test: there is none to go back to, so a real answer proves it.
func (k *Keeper) Choose(ctx context.Context, use Use) (Choice, error) {
	p := k.programOf(use)
	if !p.mu.TryLock() {
		// A broken update may hang on --version, and the persona must go on with the kept copy meanwhile.
		last := program{dir: p.dir, record: *p.saved.Load()}
		return last.choice(use), nil
	}
	defer p.mu.Unlock()
	var err error
	if use.Installed != "" && (use.Installed != p.Path || home.StampOf(use.Installed) != p.Installed.Stamp) {
		err = p.inspect(ctx, use, briefWait)
	}
	sameVersion := use.Running.Version != "" && use.Running.Version == p.Installed.Version
	runsInstalled := use.Installed != "" && (sameVersion || use.Running.Stamp == p.Installed.Stamp)
	if err == nil && !p.hasGood() && use.Answered && runsInstalled {
		err = p.accept(ctx, use, failed{})
	}
	return p.choice(use), err
}

func (k *Keeper) programOf(use Use) *program {
	k.mu.Lock()
	defer k.mu.Unlock()
	name := use.Agent.Traits().Name + "-" + launch.Digest(fmt.Appendf(nil, "%q %q", use.Command, use.SearchPath))[:8]
	if k.programs == nil {
		k.programs = map[string]*program{}
	}
	if k.programs[name] == nil {
		k.programs[name] = openProgram(filepath.Join(k.Home.Agents(), name))
	}
	return k.programs[name]
}

// versionOf returns "" if the program does not run.
func versionOf(ctx context.Context, path string, env []string, limit time.Duration) string {
	const maxBytes = 80
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	command := exec.CommandContext(ctx, path, "--version")
	command.Dir = "/"
	command.Env = env
	output, err := proc.Output(ctx, command, maxBytes)
	if err != nil {
		return ""
	}
	return agent.Version(output)
}
