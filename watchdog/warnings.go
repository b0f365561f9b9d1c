package watchdog

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/persona"

	"github.com/dustin/go-humanize"
)

// remedies word each hold that needs a person. The arguments are the persona and the detail.
var remedies = map[persona.Hold]string{
	persona.HoldDialog:       "%[1]s shows a dialog (%[2]q). Answer it in `pantheon attach %[1]s`, or from a chat with `!peek %[1]s` and `!keys`.",
	persona.HoldUnrecognised: "%[1]s's screen is not its prompt (%[2]q). See `pantheon attach %[1]s`, or run `pantheon restart %[1]s`.",
	persona.HoldDraft:        "%[1]s has a draft that cannot be put aside. Send or clear it in `pantheon attach %[1]s`.",
	persona.HoldEdited:       "A message in %[1]s's box may have been edited. Clear the box with Ctrl+C in `pantheon attach %[1]s`.",
	persona.HoldMode:         "%[1]s's pane does not leave %[2]s. Leave it in `pantheon attach %[1]s`.",
	persona.HoldBusy:         "%[1]s has long been busy outside any turn, and messages wait. See `pantheon attach %[1]s`, or run `pantheon restart %[1]s`.",
	persona.HoldSwitch:       "%[1]s does not change its conversation when told to. See `pantheon attach %[1]s`, or run `pantheon restart %[1]s`.",
	persona.HoldTask:         "%[1]s's other threads have long waited for a background task. End that in `pantheon attach %[1]s`, or run `pantheon restart %[1]s`.",
	persona.HoldUnread:       "%[1]s does not react to keys. Run `pantheon restart %[1]s`.",
	persona.HoldSmallPane:    "%[1]s's pane is too small to show its prompt, so messages wait. Make it larger, or detach from it.",
	persona.HoldInputOff:     "tmux drops what is typed into %[1]s's pane, so messages wait. Run `pantheon tmux select-pane -e -t %[1]s`.",
	persona.HoldKeys: "%[1]s's messages wait for a key that Pantheon must press: %[2]s. " +
		"Send or close what is open in `pantheon attach %[1]s`, or mend that file; a key that you give back needs `pantheon restart %[1]s`.",
	persona.HoldInitFailed: "%[1]s could not read its harness: %[2]s. Mend that; " +
		"it tries again by itself, or at once with `pantheon up %[1]s`. If its conversation is at fault, run `pantheon restart %[1]s --fresh`.",
	persona.HoldNoHooks: "%[1]s's agent runs no hooks, so no delivery could be confirmed. " +
		"If the pantheon program was moved, run `pantheon down` and `pantheon up`; if a setting, a variable or an argument of the agent's " +
		"switches hooks off, as --bare does, undo that and run `pantheon restart %[1]s`.",
}

// remedy words the hold that needs a person.
func (l *loop) remedy(state persona.Report) string {
	switch {
	case state.Stuck == persona.HoldDialog && len(l.State.Requests) > 0:
		return "" // the request has a warning of its own
	case state.Stuck == persona.HoldDialog:
		return fmt.Sprintf(remedies[state.Stuck], l.name, state.Detail) + l.consentHint()
	case state.Stuck == persona.HoldNoHooks && state.Detail != "":
		return fmt.Sprintf("%s's agent runs no hooks, because %s. No delivery could be confirmed, so messages wait until that is undone.", l.name, state.Detail)
	}
	return fmt.Sprintf(remedies[state.Stuck], l.name, state.Detail)
}

func (l *loop) warnOfPoison() {
	var lines []string
	for _, refusal := range l.State.Poisoned() {
		conversation := l.name + "'s conversation"
		if refusal.Thread != "" {
			conversation += " for " + refusal.Thread
		}
		lines = append(lines, fmt.Sprintf("Every request in %s is refused, so its messages wait. Start a fresh one with `!fresh %s` in a chat, "+
			"or with `pantheon restart %[2]s --fresh`; it will not remember earlier turns. If the cause is elsewhere, mend that and run `pantheon up %[2]s`. "+
			"The agent said: %s", conversation, l.name, refusal.Error))
	}
	l.warnings.Set(l.log, string(persona.HoldPoisoned), strings.Join(lines, "\n"))
}

func (l *loop) consentHint() string {
	if l.view.Consent == agent.TrustWorkspace && !l.plan.persona.TrustWorkspace {
		return fmt.Sprintf(" Or trust the workspace and its MCP servers with trust_workspace = true in %s.", l.daemon.home.Config())
	}
	return ""
}

func (l *loop) warnOfLaunch() {
	// The warning lasts through the next tries, until one of them starts.
	if exit := l.runner.Exit; l.State.Process == persona.Backoff && exit != nil && exit.RetryAt.After(exit.At) {
		l.warnings.Set(l.log, "agent_exits", fmt.Sprintf("%s's agent %s. Mend the cause; it tries again at %s, or at once with "+
			"`pantheon up %[1]s` (`pantheon restart %[1]s --fresh` if the conversation is at fault). Its last output:\n%[4]s", l.name, exit.How, exit.RetryAt.Format(time.TimeOnly), cmp.Or(exit.Output, "(none)")))
	} else if !l.State.OpenedAt.IsZero() || l.keeper.stopped {
		l.warnings.Set(l.log, "agent_exits", "")
	}

	lost := ""
	if l.runner.Abandoned != "" && !l.State.OpenedAt.IsZero() {
		lost = fmt.Sprintf("%s's conversation %s failed to resume twice, so it has a new one and does not remember earlier turns. "+
			"Tell it what it needs to know; `pantheon restart %[1]s` clears this warning.", l.name, l.runner.Abandoned)
	}
	l.warnings.Set(l.log, "conversation_lost", lost)

	pending := ""
	if l.outdated() && l.State.Process.Live() {
		pending = fmt.Sprintf("%s's settings have changed. It restarts once it has no turn, draft or background task, "+
			"or at once with `pantheon restart %[1]s`.", l.name)
	}
	l.warnings.Set(l.log, "restart_pending", pending)
}

func (l *loop) warnOfHealth() {
	limit, limited, login := l.State.Limit, "", ""
	switch cause := strings.TrimPrefix(limit.Text, "the model failed: "); {
	case l.keeper.stopped || limit.Fault == "":
	case limit.Fault == agent.LoggedOut:
		login = fmt.Sprintf("%s is not logged in, so its messages wait. %s, or mend its key; "+
			"it tries again by itself, or at once with `pantheon up %[1]s`. The agent said: %[3]s", l.name, l.running().Traits().HowToLogIn(l.name), cause)
	default:
		limited = fmt.Sprintf("%s. Its messages wait, and work resumes by itself, or at once with `pantheon up` or `!restart`; Pantheon chooses no paid usage. The agent said: %s", l.limitText(), cause)
	}
	l.warnings.Set(l.log, "login", login)
	l.warnings.Set(l.log, "limited", limited)

	memory, capped, long := "", "", ""
	if l.State.LongCall() {
		long = fmt.Sprintf("%s has long been in one tool call, and messages wait. See `!peek %[1]s`, and end it with `!stop %[1]s` if it hangs.", l.name)
	}
	l.warnings.Set(l.log, "long_call", long)
	if most := l.plan.persona.Limits.Memory; l.scale.bytes > most && most > 0 {
		memory = fmt.Sprintf("%s holds %s, over its memory_limit of %s. It restarts when it is idle, at most every 30 minutes; "+
			"raise the limit if it needs that much.", l.name, humanize.IBytes(l.scale.bytes), humanize.IBytes(most))
	}
	if l.State.AtCap() {
		capped = fmt.Sprintf("%s has had its %d turns for today that no person started. Its jobs, and what they send, are cancelled until midnight; "+
			"raise daily_turns if that is too few.", l.name, l.plan.persona.Limits.DailyTurns)
	}
	l.warnings.Set(l.log, "memory", memory)
	l.warnings.Set(l.log, "daily_cap", capped)
}

// limitText is empty while the model answers. Guests read it too.
func (l *loop) limitText() string {
	switch limit := l.State.Limit; {
	case limit.Fault == "" || l.plan.config == nil:
		return ""
	case limit.Fault == agent.LoggedOut:
		return l.name + " is not logged in, which an owner must mend"
	case limit.Fault == agent.Overload:
		return l.name + "'s model is overloaded, or cannot be reached"
	case !limit.ResetAt.IsZero():
		return l.name + " is at its usage limit until " + limit.ResetAt.In(l.plan.config.Location).Format("Mon 15:04 MST")
	}
	return l.name + " is at its usage limit"
}

// warn brings every warning up to date.
func (l *loop) warn(state persona.Report) {
	for hold := range remedies {
		text := ""
		if hold == state.Stuck {
			text = l.remedy(state)
		}
		l.warnings.Set(l.log, string(hold), text)
	}
	l.warnOfPoison()
	l.warnOfLaunch()
	l.warnOfHeartbeat()
	l.warnOfRequests()
	l.warnOfHealth()
	l.warnOfVersion()
	l.warnOfServers(state.Stuck == persona.HoldRequired)
}
