package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/warning"
)

// recentAnswerWindow is how long an answer from the model counts as proof that a login works.
const recentAnswerWindow = 24 * time.Hour

var billing = map[string]string{
	"login":      "your login",
	"provider":   "the provider in its configuration",
	"api_key":    "an API key, by the token",
	"auth_token": "the holder of ANTHROPIC_AUTH_TOKEN",
	"cloud":      "your cloud account",
}

// logins asks an agent whether it is logged in as seldom as possible. Claude Code's check can spend the
// login's refresh token, and several checks at once can log the user out. It is safe for concurrent use.
type logins struct {
	mu     sync.Mutex // guards stored, and lets one check run at a time
	stored map[string]bool
}

// loginKey returns a key that is equal for all personas that share a login. A wrapper may choose the login, so the command is
// part of the key.
func loginKey(p config.Persona, program agent.Agent, env config.Variables) string {
	parts := []string{p.Command, env["HOME"]}
	for _, name := range program.Traits().Credentials {
		parts = append(parts, env[name])
	}
	return fmt.Sprintf("%q", parts)
}

// trustRecentAnswers marks a login as stored if a running persona has recently answered with it, and it is refused for no
// persona.
func (l *logins) trustRecentAnswers(h home.Home, settings *config.Config, status control.Status) {
	l.stored = map[string]bool{}
	var refused []string
	for _, live := range status.Personas {
		p, err := settings.Persona(live.Name)
		if err != nil {
			continue
		}
		program, _ := agents.Named(p.Agent) // the configuration has checked it
		login := loginKey(p, program, launch.Environment(h, p, program))
		if loginRefused(live) {
			refused = append(refused, login)
		}
		// A stopped persona's next process may get another environment than the one that answered.
		if time.Since(live.AnsweredAt) < recentAnswerWindow && live.PID != 0 {
			l.stored[login] = true
		}
	}
	maps.DeleteFunc(l.stored, func(login string, _ bool) bool { return slices.Contains(refused, login) })
}

func loginRefused(live control.Persona) bool { return live.Warnings.Has(warning.Login) }

// isStored reports whether the agent finds a login. That says nothing of whether its provider still takes it.
func (l *logins) isStored(ctx context.Context, p config.Persona, program agent.Agent, path string, env config.Variables) bool {
	login := program.Login(env)
	if login.Found || login.Check == nil {
		return login.Found
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	key := loginKey(p, program, env)
	if _, known := l.stored[key]; !known {
		_, err := run(ctx, path, env, login.Check...)
		l.stored[key] = err == nil
	}
	return l.stored[key]
}

func (f *findings) checkLogin(ctx context.Context, p config.Persona, program agent.Agent, path string, env config.Variables, live control.Persona) {
	howTo := program.Traits().HowToLogIn(p.Name)
	payer := program.Login(env).Billing
	switch stored := f.logins.isStored(ctx, p, program, path, env); {
	case !stored:
		f.fail("login", "its agent is not logged in", howTo+".")
		f.checks[len(f.checks)-1].Cause = control.NoLogin
	case loginRefused(live) && payer == "login":
		f.fail("login", "its login is stored, but the provider refuses it: it has expired or was revoked", "Sign in again. "+howTo+".")
	case loginRefused(live):
		f.fail("login", "the provider refuses its key or token: it has expired or was revoked", "Give it a new one, or sign in again. "+howTo+".")
	default:
		f.pass("login", "it is logged in, and bills "+billing[payer])
	}
}

// CompareWithShell explains each login that the watchdog does not find, and that this process's own environment has.
func CompareWithShell(ctx context.Context, h home.Home, settings *config.Config, checks []control.Check) {
	inShell := logins{stored: map[string]bool{}}
	for i, check := range checks {
		p, err := settings.Persona(check.Persona)
		if check.Cause != control.NoLogin || err != nil {
			continue
		}
		program, _ := agents.Named(p.Agent) // the configuration has checked it
		env := launch.Environment(h, p, program)
		var onlyInShell []string
		launched, _ := h.Persona(p.Name).Spec().Read() // without one, each variable counts as missing there
		for _, name := range program.Traits().Credentials {
			if value := os.Getenv(name); value != "" && !slices.Contains(launched.Env, name+"="+value) {
				env[name] = value
				onlyInShell = append(onlyInShell, name)
			}
		}
		maps.Copy(env, p.Env)
		path, err := launch.FindProgram(p.Command, env["PATH"])
		if err != nil || !inShell.isStored(ctx, p, program, path, env) {
			continue
		}
		switch {
		case len(onlyInShell) > 0:
			checks[i].Text += fmt.Sprintf(", although it is in this shell, which has %s and does not pass that on", strings.Join(onlyInShell, " and "))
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
