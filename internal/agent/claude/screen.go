package claude

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agent/screen"
)

var (
	dialogFooter = regexp.MustCompile(`(?i)(enter|esc) to (confirm|cancel|close|continue|select|reject|exit|go back)|(?m:^ +❯ )`)
	// The panels of /status, /cost and /help.
	readOnlyPanel = regexp.MustCompile(`(?m)^ +(Settings +Status +Config +Usage|Help +General +Commands)`)
	counters      = regexp.MustCompile(`[\d.]+k? tokens|attempt \d+/`)
	// The spinner, and all below it: tips, the box, and a status line that may have a clock.
	spinner = regexp.MustCompile(`(?sm)^[·✢✳✶✻✽*] [^\n]*(?:…|·)[^\n]*\n(?:(?: [^\n]*)?\n)*─.*`)
)

// ReadScreen reads the screen, and the status file for what the screen cannot show.
func (Agent) ReadScreen(session agent.Session, capture agent.Capture) agent.View {
	rows := screen.Parse(capture.Text)
	process := readStatus(session)
	status := process.Status
	box, found := findBox(rows, capture.Cursor)
	var view agent.View
	if found && status != statusWaiting {
		view = boxView(box, session.Pasted)
	} else {
		view = coveredView(strings.TrimSpace(screen.Plain(rows)), status)
	}
	view.Cursor = capture.Cursor
	view.ScreenHash = agent.Digest(capture.Text)
	view.Progress = progress(rows, session)
	view.Activity = activity(status, box, found, session.Background)
	if view.Screen == agent.Mode && status == statusWaiting {
		view.Activity = agent.Unknown // a panel hides a running turn
	}
	view.Version = process.Version
	view.Bindings = bindingsOf(session, view, time.Now())
	view.HooksOff = hooksOff(session.Dir, session.Env)
	view.LoginExpiry = loginExpiry(screen.Plain(rows))
	view.LoginRefusal = loginRefusal(screen.Plain(rows))
	if session.Overflowed {
		view.CompactionFailure = compactionFailure(session.Transcript, time.Now())
	}
	return view
}

// progress returns View.Progress. It leaves out the spinner and its clock, which also run while the model sends nothing.
func progress(rows []screen.Row, session agent.Session) string {
	text := screen.Plain(rows)
	return screen.Progress(session.Transcript, fmt.Sprint(counters.FindAllString(text, -1), spinner.ReplaceAllString(text, "")))
}

// activity says whether the main thread is at work. It needs the screen, because the status is also "busy" during a background task.
func activity(status string, box inputBox, found, background bool) agent.Activity {
	switch {
	case status == statusWaiting:
		return agent.Waiting
	case found && box.showsWork(status):
		return agent.Busy
	case status == statusIdle || status == statusShell:
		return agent.Idle
	case status == statusBusy && !background:
		return agent.Busy
	case !found || box.mark.Char != promptMark:
		return agent.Unknown
	case box.mark.Coloured:
		return agent.Busy
	}
	return agent.Idle
}

// boxView is the view of a screen that shows the input box.
func boxView(box inputBox, pasted string) agent.View {
	view := agent.View{Screen: agent.Prompt, Box: box.holds(pasted), Content: box.text}
	view.Stashed = stashNotice.MatchString(box.above)
	switch {
	case box.showsSubagent():
		return agent.View{Screen: agent.Dialog, Title: "a subagent's view"} // its box writes to the subagent
	case box.mark.Char == shellMark && box.text == "":
		return agent.View{Screen: agent.Mode, Title: "shell mode", Key: "BSpace"}
	case box.mark.Char == shellMark:
		view.Box = agent.Draft
	}
	return view
}

// coveredView is the view of a screen on which a dialog, a panel or something unknown covers the input box.
func coveredView(text, status string) agent.View {
	// A dialog or panel begins at the last rule. Above it is the conversation, which can say anything.
	lines := strings.Split(text, "\n")
	for i, line := range slices.Backward(lines[:len(lines)-1]) {
		if strings.HasPrefix(line, "────") || strings.HasPrefix(line, "▔▔▔▔") {
			lines = lines[i+1:]
			break
		}
	}
	text = strings.Join(lines, "\n")
	view := agent.View{Screen: agent.Mode, Content: text, Title: screen.Title(lines)}
	switch last := strings.ToLower(lines[len(lines)-1]); {
	case strings.HasPrefix(view.Title, "Showing detailed transcript") && status != statusWaiting:
		view.Title = "the transcript view"
		view.Key = "C-o"
	case readOnlyPanel.MatchString(lines[0]) && strings.HasSuffix(last, "esc to close"):
		view.Title = "a panel"
		view.Key = "Escape"
	case strings.Contains(last, "ctrl+s to change scope") && status != statusWaiting:
		view.Title = "the history search"
		view.Key = "Escape"
	case view.Title == "MCP servers" && strings.Contains(text, "Reconnecting "):
		view.Title = "the reconnection"
		view.Key = "Escape"
		view.Reconnecting = true
	case status == statusWaiting || dialogFooter.MatchString(text):
		options := parseDialog(lines)
		view.Screen = agent.Dialog
		view.Offer = options.isOffer()
		view.StartupDialog, view.Key = options.consentStep()
	default:
		view.Screen = agent.Unrecognised
	}
	if view.Screen == agent.Mode {
		view.Content = view.Title // a clock in a panel must not count as a person's change
	}
	return view
}
