package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agents"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/environ"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/proc"
)

const runLimit = 30 * time.Second

var billing = map[string]string{
	"login": "your login", "provider": "the provider in its configuration", "api_key": "an API key, by the token", "auth_token": "the holder of ANTHROPIC_AUTH_TOKEN", "cloud": "your cloud account",
}

func run(ctx context.Context, program string, env config.Variables, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, runLimit, fmt.Errorf("no answer within %s", runLimit))
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env = "/", environ.List(env)
	const maxOutput = 200
	output, err := proc.Output(ctx, command, maxOutput)
	return strings.TrimSpace(output), err
}

func (f *findings) agent(ctx context.Context, h home.Home, p config.Persona, program agent.Agent, env config.Variables) {
	path, err := launch.FindProgram(p.Command, env["PATH"])
	if err != nil {
		f.failWith("agent", err.Error()+" in "+h.Config(), "). ", "")
		return
	}
	version, err := run(ctx, path, env, "--version")
	traits := program.Traits()
	switch number := agent.Version(version); {
	case err != nil:
		f.fail("agent", fmt.Sprintf("%s does not run: %v", path, err), "Install it again, or correct `command`.")
		return
	case number != traits.TestedVersion:
		f.pass("agent", fmt.Sprintf("%s is %s; Pantheon was tested with %s, and `pantheon doctor --selftest` tries this one", path, number, traits.TestedVersion))
	default:
		f.pass("agent", path+" is "+number)
	}
	if login := program.Login(env); loggedIn(ctx, path, env, login) {
		f.pass("login", "it is logged in, and bills "+billing[login.Billing])
	} else {
		f.fail("login", "its agent is not logged in", traits.HowToLogIn(p.Name)+".")
	}
}

func loggedIn(ctx context.Context, path string, env config.Variables, login agent.Login) bool {
	if login.Found || login.Check == nil {
		return login.Found
	}
	_, err := run(ctx, path, env, login.Check...)
	return err == nil
}

// CompareWithShell explains each failed login that would pass in this process's own environment.
func CompareWithShell(ctx context.Context, h home.Home, settings *config.Config, checks []control.Check) {
	for i, check := range checks {
		p, err := settings.Persona(check.Persona)
		if check.Check != "login" || check.OK || err != nil {
			continue
		}
		program, _ := agents.Named(p.Agent) // the configuration has checked it
		env := launch.Environment(h, p, program)
		var only []string
		launched, _ := h.Persona(p.Name).Spec().Read() // without one, each variable counts as missing there
		for _, name := range program.Traits().Credentials {
			if value := os.Getenv(name); value != "" && !slices.Contains(launched.Env, name+"="+value) {
				env[name], only = value, append(only, name)
			}
		}
		maps.Copy(env, p.Env)
		path, err := launch.FindProgram(p.Command, env["PATH"])
		switch {
		case err != nil || !loggedIn(ctx, path, env, program.Login(env)):
		case len(only) > 0:
			checks[i].Text += fmt.Sprintf(", although it is in this shell, which has %s and does not pass that on", strings.Join(only, " and "))
			checks[i].Fix += fmt.Sprintf(" Or put that variable in %s, and list it in %s's `secrets`.", h.Secrets(), p.Name)
		default:
			checks[i].Text += ", although it is in this shell. The watchdog may have been started over SSH or before the keychain was unlocked"
			checks[i].Fix = "Run `pantheon down` and `pantheon up` in a terminal on the machine itself."
			if other := program.Traits().LastingLogIn; other != "" {
				checks[i].Fix += " Or " + other + "."
			}
		}
	}
}
