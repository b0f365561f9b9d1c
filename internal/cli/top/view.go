package top

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pantheon/internal/control"
	"pantheon/internal/persona"
	"pantheon/internal/usage"
)

const (
	keyHelp         = "↑↓ choose   enter attach   s send   i interrupt   r restart   q quit"
	maxWarningLines = 4
)

// Only the terminal's own colours are used, and those that read on light and on dark.
var stateColours = map[persona.Status]ansi.BasicColor{
	persona.StatusIdle: ansi.Green, persona.StatusBlocked: ansi.Red, persona.StatusBackoff: ansi.Red, persona.StatusLimited: ansi.Magenta,
}

func (m *model) View() tea.View {
	lines := slices.Concat(m.table(), m.windows(), m.work(), m.warnings())
	lines = append(lines, ansi.Style{}.Faint().Styled("── "+m.selected+" "+strings.Repeat("─", m.width)))
	foot := []string{m.footer()}
	if m.notice != "" {
		foot = []string{ansi.Style{}.Bold().Styled(oneLine(m.notice)), m.footer()}
	}
	room := max(m.height-len(foot), 0)
	lines = append(lines, m.preview(max(room-len(lines), 0))...)
	lines = append(lines[:room], foot...)
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

func oneLine(text string) string { return strings.Join(strings.Fields(ansi.Strip(text)), " ") }

// cell cuts or pads a text to a width in terminal columns. A Korean letter takes two columns.
func cell(text string, width int) string {
	text = ansi.Truncate(oneLine(text), width, "…")
	return text + strings.Repeat(" ", width-ansi.StringWidth(text)+1)
}

// table renders the personas in at most half of the screen, scrolled so that the selected one is visible.
func (m *model) table() []string {
	nameWidth := 17
	for _, p := range m.status.Personas {
		nameWidth = max(nameWidth, len(p.Name))
	}
	row := func(mark, name, state, queue, contextUsed, job, warnings string) string {
		return mark + cell(name, nameWidth) + state + cell(queue, 5) + cell(contextUsed, 7) + cell(job, 23) + warnings
	}
	lines := []string{ansi.Style{}.Bold().Styled(row("  ", "PERSONA", cell("STATE", 8), "QUEUE", "CONTEXT", "NEXT JOB", "WARNINGS"))}
	all := m.status.Personas
	visibleRows := max(m.height/2-2, 1)
	first := max(m.selectedIndex()+1-visibleRows, 0)
	for _, p := range all[first:min(first+visibleRows, len(all))] {
		mark := "  "
		name := p.Name
		state := cell(string(p.State), 8)
		if p.DisplayName != p.Name && p.DisplayName != "" {
			name += " " + p.DisplayName
		}
		if colour, has := stateColours[p.State]; has {
			state = ansi.Style{}.ForegroundColor(colour).Styled(state)
		}
		if p.Name == m.selected {
			mark = ansi.Style{}.Bold().Styled("> ")
		}
		var codes []string
		for _, warning := range p.Warnings {
			codes = append(codes, string(warning.Code))
		}
		lines = append(lines, row(mark, name, state, strconv.Itoa(p.Queued), p.Usage.ContextCell(), m.nextJob(p.Name), strings.Join(codes, " ")))
	}
	if len(all) > visibleRows {
		lines = append(lines, fmt.Sprintf("  %d to %d of %d", first+1, first+visibleRows, len(all)))
	}
	return lines
}

// nextJob describes a persona's next job. It relies on m.jobs being sorted by time.
func (m *model) nextJob(name string) string {
	i := slices.IndexFunc(m.jobs, func(job control.Job) bool { return job.Persona == name && !job.Next.IsZero() })
	if i < 0 {
		return "-"
	}
	const weekdayRange = 6 * 24 * time.Hour
	job := m.jobs[i]
	layout := "Mon 15:04 "
	if time.Until(job.Next) > weekdayRange {
		layout = "Jan 2 "
	}
	return job.Next.In(m.home.Zone).Format(layout) + job.Name
}

// windows describes the selected persona's subscription.
func (m *model) windows() []string {
	i := m.selectedIndex()
	if i < 0 {
		return nil
	}
	subscription := m.status.Personas[i].Usage.Subscription
	text := strings.Join(usage.WindowLines(subscription, time.Now().In(m.home.Zone)), "; ")
	if text == "" {
		return nil
	}
	if len(subscription.Windows)+len(subscription.Reset) == 0 {
		text = "Subscription " + text
	}
	text = strings.ReplaceAll(text, " window:", ":") // both windows then fit 80 columns
	return strings.Split(ansi.Wrap(oneLine(text), max(m.width, 1), ""), "\n")
}

// work says what the selected persona is working on, if anything.
func (m *model) work() []string {
	i := m.selectedIndex()
	if i < 0 || m.status.Personas[i].Work.On == "" {
		return nil
	}
	return []string{oneLine(m.status.Personas[i].Work.String())}
}

func (m *model) warnings() (lines []string) {
	var texts []string
	if i := m.selectedIndex(); m.err != nil {
		texts = []string{m.err.Error()}
	} else if i >= 0 {
		for _, warning := range m.status.Personas[i].Warnings {
			texts = append(texts, warning.Text)
		}
		if m.status.Watchdog.PID == 0 && texts == nil {
			texts = []string{"The watchdog is not running. Start it with `pantheon up`."}
		}
	}
	for _, text := range texts {
		for line := range strings.SplitSeq(ansi.Wrap(oneLine(text), max(m.width, 1), ""), "\n") {
			lines = append(lines, ansi.Style{}.ForegroundColor(ansi.Red).Styled(line))
		}
	}
	if len(lines) > maxWarningLines {
		lines = append(lines[:maxWarningLines-1], "… `pantheon status` has the rest.")
	}
	return lines
}

// preview returns the last lines of the selected pane, padded to room. Blank rows are left out, since they are most of a new
// pane.
func (m *model) preview(room int) (lines []string) {
	if m.paneOwner == m.selected {
		lines = slices.DeleteFunc(strings.Split(m.pane, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	}
	lines = lines[max(len(lines)-room, 0):]
	return append(lines, make([]string, room-len(lines))...)
}

func (m *model) footer() string {
	switch m.mode {
	case modeCompose:
		return m.input.View()
	case modeConfirmRestart:
		return "Restart " + m.selected + "? That ends its turn, and a draft is lost. y/n"
	default:
		return ansi.Style{}.Faint().Styled(keyHelp)
	}
}
