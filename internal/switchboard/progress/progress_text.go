package progress

import (
	"fmt"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/message"
)

// These keep a progress message to a few lines on a phone.
const (
	maxDetail = 120
	maxRemark = 280
)

// Headline is the first line, with the time so far.
func (w Work) Headline(now time.Time) string {
	return fmt.Sprintf("⏳ **Working** · %s", control.Elapsed(now.Sub(w.StartedAt)))
}

// Body is the Markdown below the headline. askerRole is the role of the person who waits, and remark is the model's latest.
func (w Work) Body(askerRole message.Role, remark string) string {
	showsArguments := w.Direct && askerRole == message.Owner
	var lines []string
	switch {
	case w.Turn.IsOpen():
		lines = append(lines, w.stepLine(showsArguments))
	case !w.IsAfterAnswer():
		lines = append(lines, "Waiting to go on")
	case w.HasResult:
		lines = append(lines, "A result has come, and waits for its turn")
	}
	if len(w.Asked) > 0 {
		lines = append(lines, "Waiting for "+strings.Join(w.Asked, " and "))
	}
	if w.Tasks > 0 {
		lines = append(lines, counted(w.Tasks, "background task is running", "background tasks are running"))
	}
	if w.Queued > 0 && w.Turn.IsOpen() {
		lines = append(lines, counted(w.Queued, "more message is waiting", "more messages are waiting"))
	}
	if remark = oneLine(remark, maxRemark); remark != "" {
		lines = append(lines, "> "+remark)
	}
	return strings.Join(lines, "\n")
}

func (w Work) stepLine(showsArguments bool) string {
	turn := w.Turn
	switch {
	case turn.Pause != "":
		return capitalised(turn.Pause)
	case turn.Step.Action != "":
		return capitalised(describe(turn.Step, showsArguments))
	case turn.LastStep.Action != "":
		return "Thinking, after " + describe(turn.LastStep, showsArguments)
	}
	return "Thinking"
}

func describe(step agent.Step, showsArguments bool) string {
	detail := oneLine(step.Detail, maxDetail)
	if !showsArguments || detail == "" {
		return step.Action
	}
	return fmt.Sprintf("%s: `%s`", step.Action, strings.ReplaceAll(detail, "`", "'"))
}

// capitalised is for Pantheon's own phrases, which begin with an ASCII letter.
func capitalised(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] }

func counted(n int, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, several)
}

// oneLine joins a text's lines, and cuts it after limit characters.
func oneLine(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit]) + "…"
}
