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
	"pantheon/internal/tmux"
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
	// tmux is the personas' server, if it runs. Their panes may lack a keychain that this process can read.
	tmux *tmux.Server

	mu     sync.Mutex // guards states, and lets one check run at a time
	states map[string]loginState
}

// loginState says whether an agent finds a login. That says nothing of whether its provider still takes it.
type loginState int

const (
	loginMissing loginState = iota
	loginStored
	// loginOutsideTmux is a login that this process finds, and a child of the tmux server does not.
	loginOutsideTmux
)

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
	l.states = map[string]loginState{}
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
			l.states[login] = loginStored
		}
	}
	maps.DeleteFunc(l.states, func(login string, _ loginState) bool { return slices.Contains(refused, login) })
}

func loginRefused(live control.Persona) bool { return live.Warnings.Has(warning.Login) }

// stateOf returns the state of a persona's login, and asks the agent only if that is not known yet.
func (l *logins) stateOf(ctx context.Context, p config.Persona, program agent.Agent, path string, env config.Variables) loginState {
	login := program.Login(env)
	if login.Found {
		return loginStored
	}
	if login.Check == nil {
		return loginMissing
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	key := loginKey(p, program, env)
	if _, known := l.states[key]; !known {
		l.states[key] = l.ask(ctx, path, env, login.Check)
	}
	return l.states[key]
}

// ask runs the agent's login check under the tmux server, where the personas run. If that finds no login, ask repeats
// the check from this process, to tell a missing login from one that tmux cannot read.
func (l *logins) ask(ctx context.Context, path string, env config.Variables, check []string) loginState {
	ifFoundHere := loginStored
	if l.tmux != nil {
		found, err := l.tmux.Succeeds(ctx, runLimit, launch.EnvList(env), append([]string{path}, check...)...)
		if found {
			return loginStored
		}
		if err == nil {
			ifFoundHere = loginOutsideTmux
		}
	}
	if _, err := run(ctx, path, env, check...); err != nil {
		return loginMissing
	}
	return ifFoundHere
}

func (f *findings) checkLogin(ctx context.Context, p config.Persona, program agent.Agent, path string, env config.Variables, live control.Persona) {
	howTo := program.Traits().HowToLogIn(p.Name)
	payer := program.Login(env).Billing
	switch state := f.logins.stateOf(ctx, p, program, path, env); {
	case state == loginOutsideTmux:
		f.fail("login", "its login is stored, but cannot be read inside the tmux server, which may have been started over SSH or before the keychain was unlocked",
			"Run `pantheon down` and `pantheon up` in a terminal on the machine itself, or from anywhere once `pantheon install` has run.")
	case state == loginMissing:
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

// CompareWithShell revises the failed login checks in place. If the agent is logged in under this process's environment,
// though not under the watchdog's, the check's text and fix then say so.
func CompareWithShell(ctx context.Context, h home.Home, settings *config.Config, checks []control.Check) {
	inShell := logins{states: map[string]loginState{}}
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
		if err != nil || inShell.stateOf(ctx, p, program, path, env) != loginStored {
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
