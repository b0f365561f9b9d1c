package persona

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"

	"pantheon/internal/agent"
	"pantheon/internal/warning"
)

// Surroundings is what a persona's warnings need to know besides its state.
type Surroundings struct {
	Name, ConfigFile string
	Zone             *time.Location
	// HowToLogIn is a sentence without its full stop.
	HowToLogIn string
	// Stopped is true if nothing of the persona runs, and nothing is meant to.
	Stopped bool
	// Exit is set while the runner waits to start an agent again that has ended early.
	Exit *EarlyExit
	// LostConversation is the conversation that the present launch has given up.
	LostConversation        string
	MemoryUsed, MemoryLimit uint64
}

// EarlyExit is how a launch ended soon after its start.
type EarlyExit struct {
	How, Output string
	RetryAt     time.Time
}

// Warnings returns a warning, or its absence, for each trouble of the session.
// It leaves out a trouble of which nothing is known just now, and that warning then stays as it is.
// To add one, give it a code in package warning and a function here.
func (s *State) Warnings(report Report, around Surroundings) []warning.Warning {
	return slices.Concat(
		s.holdWarnings(report, around),
		s.exitWarnings(around),
		s.serverWarnings(report, around),
		[]warning.Warning{
			s.poisonWarning(around.Name),
			s.lostConversationWarning(around),
			s.restartWarning(around.Name),
			s.heartbeatWarning(around.Name),
			s.approvalWarning(around.Name),
			s.loginWarning(around),
			s.loginExpiryWarning(around),
			s.limitWarning(around),
			s.longCallWarning(around.Name),
			s.dailyCapWarning(around.Name),
			s.reserveWarning(around),
			memoryWarning(around),
		},
	)
}

// exitWarnings warns of an agent that keeps exiting. While a new try is starting it returns nothing, so that the warning stays.
func (s *State) exitWarnings(around Surroundings) []warning.Warning {
	if exit := around.Exit; exit != nil && s.Process == Backoff {
		remedy := func(retry, fresh string) string {
			return fmt.Sprintf("Mend the cause; it tries again at %s, or at once with `%s` (`%s` if the conversation is at fault). Its last output:\n%s",
				exit.RetryAt.In(around.Zone).Format(time.TimeOnly), retry, fresh, cmp.Or(exit.Output, "(none)"))
		}
		name := around.Name
		exits := warning.New(warning.AgentExits, fmt.Sprintf("%s's agent %s.", name, exit.How), remedy("pantheon up "+name, "pantheon restart "+name+" --fresh"))
		return []warning.Warning{exits.WithChatRemedy(remedy("!restart "+name, "!fresh "+name))}
	}
	if !s.OpenedAt.IsZero() || around.Stopped {
		return []warning.Warning{warning.Absent(warning.AgentExits)}
	}
	return nil
}

func (s *State) poisonWarning(name string) warning.Warning {
	var poisoned []warning.Warning
	for _, refusal := range s.Refusals {
		if !refusal.Poisoned {
			continue
		}
		conversation := name + "'s conversation"
		if refusal.Thread != "" {
			conversation += " for " + refusal.Thread
		}
		poisoned = append(poisoned, warning.New(warning.Poisoned,
			fmt.Sprintf("Every request in %s is refused, so its messages wait.", conversation),
			fmt.Sprintf("The agent said: %[2]s\nIf that is about the account or the model, mend it and run `pantheon up %[1]s`. "+
				"Otherwise start a new conversation, which will not remember earlier turns: `!fresh %[1]s` in a chat, or `pantheon restart %[1]s --fresh`.",
				name, refusal.Error)).
			WithChatRemedy(fmt.Sprintf("The agent said: %[2]s\nIf that is about the account or the model, mend it and send `!restart %[1]s`. "+
				"Otherwise start a new conversation, which will not remember earlier turns, with `!fresh %[1]s`.", name, refusal.Error)))
	}
	return warning.Join(warning.Poisoned, poisoned)
}

func (s *State) lostConversationWarning(around Surroundings) warning.Warning {
	if around.LostConversation == "" || s.OpenedAt.IsZero() {
		return warning.Absent(warning.ConversationLost)
	}
	return warning.New(warning.ConversationLost,
		fmt.Sprintf("%s's conversation %s failed to resume twice, so it has a new one and does not remember earlier turns.", around.Name, around.LostConversation),
		fmt.Sprintf("Tell it what it needs to know; `pantheon restart %s` clears this warning.", around.Name)).
		WithChatRemedy(fmt.Sprintf("Tell it what it needs to know; `!restart %s` clears this warning.", around.Name))
}

func (s *State) restartWarning(name string) warning.Warning {
	if !s.settings.Outdated || !s.Process.Live() {
		return warning.Absent(warning.RestartPending)
	}
	return warning.New(warning.RestartPending, name+"'s settings have changed.",
		fmt.Sprintf("It restarts once it has no turn, draft or background task, or at once with `pantheon restart %s`.", name)).
		WithChatRemedy(fmt.Sprintf("It restarts once it has no turn, draft or background task, or at once with `!restart %s`.", name))
}

func (s *State) heartbeatWarning(name string) warning.Warning {
	if !s.Jobs.Failed {
		return warning.Absent(warning.HeartbeatFailed)
	}
	return warning.New(warning.HeartbeatFailed, name+" did not put its session's jobs in order when asked twice.",
		fmt.Sprintf("The watchdog runs those that are missing or have expired. Try again with `pantheon heartbeat %s`, or set session_jobs = \"adopt\".", name))
}

func (s *State) approvalWarning(name string) warning.Warning {
	var open []warning.Warning
	for _, request := range s.OpenRequests() {
		inChat := "Press one of its buttons in the chat"
		inShell := fmt.Sprintf("`pantheon approve %s` or `pantheon deny %[1]s`", request.ID)
		if request.IsQuestion() {
			inChat = "Reply to it in the chat"
			inShell = fmt.Sprintf("`pantheon approve %s ANSWER`", request.ID)
		}
		open = append(open, warning.New(warning.Approval, name+" "+request.Summary()+".",
			fmt.Sprintf("%s. In a shell, see `pantheon approvals` and run %s, or use `pantheon attach %s` if that shows a dialog.", inChat, inShell, name)).
			WithChatRemedy(inChat+"."))
	}
	return warning.Join(warning.Approval, open)
}

func (s *State) loginWarning(around Surroundings) warning.Warning {
	if around.Stopped || s.Limit.Fault != agent.LoggedOut {
		return warning.Absent(warning.Login)
	}
	remedy := func(retry string) string {
		return fmt.Sprintf("%s, or mend its key; it tries again by itself, or at once with `%s %s`. The agent said: %s",
			around.HowToLogIn, retry, around.Name, s.Limit.agentsWords())
	}
	return warning.New(warning.Login, around.Name+" is not logged in, so its messages wait.", remedy("pantheon up")).WithChatRemedy(remedy("!restart"))
}

func (s *State) limitWarning(around Surroundings) warning.Warning {
	if around.Stopped || s.Limit.Fault == "" || s.Limit.Fault == agent.LoggedOut {
		return s.modelLimitWarning(around)
	}
	return warning.New(warning.Limited, s.Limit.describe(around)+".",
		"Its messages wait, and work resumes by itself, or at once with `pantheon up` or `!restart`; Pantheon chooses no paid usage. "+
			"The agent said: "+s.Limit.agentsWords()).
		WithChatRemedy(fmt.Sprintf("Its messages wait, and work resumes by itself, or at once with `!restart %s`; Pantheon chooses no paid usage. "+
			"The agent said: %s", around.Name, s.Limit.agentsWords()))
}

// agentsWords returns the error as the agent worded it, without the prefix that earlier versions stored with it.
func (l Limit) agentsWords() string { return strings.TrimPrefix(l.Text, "the model failed: ") }

// describe says why the model does not answer. Guests read it too.
func (l Limit) describe(around Surroundings) string {
	switch {
	case l.Fault == agent.LoggedOut:
		return around.Name + " is not logged in, which an owner must mend"
	case l.Fault == agent.Overload:
		return around.Name + "'s model is overloaded, or cannot be reached"
	case !l.ResetAt.IsZero():
		return around.Name + " is at its usage limit until " + l.ResetAt.In(around.Zone).Format("Mon 15:04 MST")
	}
	return around.Name + " is at its usage limit"
}

func (s *State) longCallWarning(name string) warning.Warning {
	if !s.LongCall() {
		return warning.Absent(warning.LongCall)
	}
	return warning.New(warning.LongCall, name+" has long been in one tool call, and messages wait.",
		fmt.Sprintf("See `!peek %s`, and end it with `!stop %[1]s` if it hangs.", name))
}

func (s *State) dailyCapWarning(name string) warning.Warning {
	if !s.AtCap() {
		return warning.Absent(warning.DailyCap)
	}
	return warning.New(warning.DailyCap, fmt.Sprintf("%s has had its %d turns for today that no person started.", name, s.settings.DailyTurns),
		"Its jobs, and what they send, are cancelled until midnight; raise daily_turns if that is too few.")
}

func memoryWarning(around Surroundings) warning.Warning {
	if around.MemoryLimit == 0 || around.MemoryUsed <= around.MemoryLimit {
		return warning.Absent(warning.Memory)
	}
	return warning.New(warning.Memory,
		fmt.Sprintf("%s holds %s, over its memory_limit of %s.", around.Name, humanize.IBytes(around.MemoryUsed), humanize.IBytes(around.MemoryLimit)),
		"It restarts when it is idle, at most every 30 minutes; raise the limit if it needs that much.")
}

// serverWarnings leaves the warnings as they are through a restart, until the servers have settled again.
func (s *State) serverWarnings(report Report, around Surroundings) []warning.Warning {
	servers := s.Servers()
	stuck := report.Stuck == HoldRequired
	unsettled := servers == nil || slices.ContainsFunc(servers, func(server Server) bool { return server.State == agent.Pending })
	if s.Process != Running && unsettled && !stuck && !around.Stopped {
		return nil
	}
	var signIns, failures []warning.Warning
	for _, server := range servers {
		if server.State == agent.NeedsAuth {
			signIns = append(signIns, server.warning(around.Name))
		}
		if server.State == agent.Failed || server.State == agent.Pending && server.Required && stuck {
			failures = append(failures, server.warning(around.Name))
		}
	}
	return []warning.Warning{warning.Join(warning.MCPNeedsAuth, signIns), warning.Join(warning.MCPFailed, failures)}
}

// warning returns the warning for a server that is not connected.
func (server Server) warning(name string) warning.Warning {
	subject := fmt.Sprintf("%s's MCP server %q", name, server.Name)
	if server.Required {
		subject += ", without which its messages wait,"
	}
	var trouble warning.Warning
	switch {
	case server.State == agent.NeedsAuth:
		trouble = warning.New(warning.MCPNeedsAuth, subject+" needs a sign-in.",
			fmt.Sprintf("Run `pantheon tools login %s %s`.", name, shellescape.Quote(server.Name))).
			WithChatRemedy(fmt.Sprintf("Send `!login %s %s` in your direct messages with a bot.", name, server.Name))
	case server.State == agent.Failed && server.Cause == NotInSession:
		trouble = warning.New(warning.MCPFailed, subject+" is not in its session.",
			fmt.Sprintf("Correct `require` (`pantheon tools` has the names), or configure the server and run `pantheon restart %s`.", name)).
			WithChatRemedy(fmt.Sprintf("At the computer, correct `require` or configure the server. Then send `!restart %s`.", name))
	case server.Cause == noLocalNetwork:
		trouble = warning.New(warning.MCPFailed, subject+" cannot be reached on the local network, which macOS may deny to a login service.",
			"Check that the server runs; it is tried again by itself. "+warning.AllowLocalNetwork)
	default:
		problem := subject + " is not connected."
		if server.Cause != "" {
			problem = fmt.Sprintf("%s is not connected (%s).", subject, server.Cause)
		}
		trouble = warning.New(warning.MCPFailed, problem, fmt.Sprintf("Start or mend the server; it is tried again by itself, "+
			"or at once with `pantheon up %s`. If that does not help, run `pantheon restart %[1]s`.", name)).
			WithChatRemedy(fmt.Sprintf("Start or mend the server; it is tried again by itself. If that does not help, send `!restart %s`.", name))
	}
	trouble.Servers = []string{server.Name}
	trouble.HasRequiredServer = server.Required
	return trouble
}
