// Package top is the live view of every persona.
package top

import (
	"cmp"
	"context"
	"crypto/rand"
	"os/exec"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"pantheon/internal/control"
)

const (
	refreshInterval = 500 * time.Millisecond
	noticeDuration  = 8 * time.Second
)

// Home is what the view shows and acts on.
type Home struct {
	Zone   *time.Location
	Client *control.Client
	// Status also works without a watchdog.
	Status func(context.Context) (control.Status, error)
	Pane   func(ctx context.Context, persona string) string
	Attach func(persona string) *exec.Cmd
}

// mode determines what the keys do.
type mode int

const (
	modeSelect mode = iota
	modeCompose
	modeConfirmRestart
)

type model struct {
	ctx           context.Context
	home          Home
	width, height int
	snapshot
	selected string
	mode     mode
	input    textinput.Model
	unsent   control.Send // the last send, if it failed; a retry reuses its key
	notice   string
	noticeAt time.Time
}

// snapshot is the home at one moment, with the pane of one persona.
type snapshot struct {
	status          control.Status
	jobs            []control.Job
	paneOwner, pane string
	err             error
}

type (
	tickMsg   struct{}
	noticeMsg string
	// polledMsg is a snapshot from the regular poll. Receiving it schedules the next poll.
	polledMsg snapshot
)

// Run shows the view until the user quits.
func Run(ctx context.Context, home Home) error {
	m := &model{ctx: ctx, home: home, input: textinput.New()}
	m.input.SetStyles(textinput.Styles{Cursor: textinput.CursorStyle{}}) // the default colours suit only a dark terminal
	if _, err := tea.NewProgram(m, tea.WithContext(ctx)).Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (m *model) Init() tea.Cmd { return func() tea.Msg { return tickMsg{} } }

func (h Home) read(ctx context.Context, selected string) (s snapshot) {
	s.status, s.err = h.Status(ctx)
	if len(s.status.Personas) > 0 {
		list, _ := h.Client.ListJobs(ctx) // without a watchdog no job is due
		s.jobs = list.Jobs
		s.paneOwner = cmp.Or(selected, s.status.Personas[0].Name)
		s.pane = h.Pane(ctx, s.paneOwner)
	}
	return s
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var next tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width = msg.Width
		m.height = msg.Height
	case tickMsg:
		selected := m.selected
		next = func() tea.Msg { return polledMsg(m.home.read(m.ctx, selected)) }
	case polledMsg:
		m.applySnapshot(snapshot(msg))
		if time.Since(m.noticeAt) > noticeDuration {
			m.notice = ""
		}
		next = tea.Tick(refreshInterval, func(time.Time) tea.Msg { return tickMsg{} })
	case snapshot:
		m.applySnapshot(msg)
	case noticeMsg:
		m.notice = string(msg)
		m.noticeAt = time.Now()
	case tea.KeyPressMsg:
		next = m.handleKey(msg)
	default:
		m.input, next = m.input.Update(msg)
	}
	return m, next
}

// applySnapshot stores a snapshot. It changes the selection only in modeSelect, so that a message or a restart never goes to
// another persona than the one it was begun for.
func (m *model) applySnapshot(s snapshot) {
	m.snapshot = s
	if m.mode == modeSelect && m.selectedIndex() < 0 && len(s.status.Personas) > 0 {
		m.selected = s.status.Personas[0].Name
	}
}

func (m *model) selectedIndex() int {
	return slices.IndexFunc(m.status.Personas, func(p control.Persona) bool { return p.Name == m.selected })
}

func (m *model) handleKey(key tea.KeyPressMsg) (next tea.Cmd) {
	name := key.String()
	m.notice = ""
	switch {
	case m.mode == modeConfirmRestart:
		m.mode = modeSelect
		if name == "y" {
			return m.command(control.Restart, " is restarting")
		}
	case m.mode == modeCompose && name == "enter":
		m.send()
	case m.mode == modeCompose && (name == "esc" || name == "ctrl+c"):
		m.mode = modeSelect
		m.input.Blur()
	case m.mode == modeCompose:
		m.input, next = m.input.Update(key)
	case name == "q" || name == "ctrl+c":
		return tea.Quit
	case m.selectedIndex() >= 0:
		return m.handleSelectKey(name)
	}
	return next
}

func (m *model) handleSelectKey(key string) tea.Cmd {
	switch key {
	case "up", "k":
		return m.move(-1)
	case "down", "j":
		return m.move(1)
	case "enter", "a":
		name := m.selected
		return tea.ExecProcess(m.home.Attach(name), func(err error) tea.Msg {
			if err != nil {
				return noticeMsg("Could not attach. `pantheon attach " + name + "` says why.")
			}
			return nil
		})
	case "s":
		prompt := "To " + m.selected + " (esc leaves): "
		if prompt != m.input.Prompt {
			m.input.Reset() // that draft was for another persona
		}
		m.mode = modeCompose
		m.input.Prompt = prompt
		m.input.SetWidth(max(m.width-len(m.input.Prompt)-1, 1))
		return m.input.Focus()
	case "i":
		return m.command(control.Interrupt, "'s turn has ended")
	case "r":
		m.mode = modeConfirmRestart
	}
	return nil
}

func (m *model) move(by int) tea.Cmd {
	all := m.status.Personas
	selected := all[(m.selectedIndex()+by+len(all))%len(all)].Name
	m.selected = selected
	return func() tea.Msg { return m.home.read(m.ctx, selected) }
}

func (m *model) command(verb control.Verb, done string) tea.Cmd {
	name := m.selected
	return func() tea.Msg {
		result, err := m.home.Client.Command(m.ctx, name, verb)
		if err != nil {
			return noticeMsg(err.Error())
		}
		return noticeMsg(cmp.Or(result.Note, name+done) + ".")
	}
}

// send queues the typed message. It blocks until the watchdog answers, so that it can keep the text if the message was not
// stored. The input box stays open, or the letters of a second line would be taken for commands.
func (m *model) send() {
	const limit = 5 * time.Second
	if strings.TrimSpace(m.input.Value()) == "" {
		return
	}
	if m.unsent.To != m.selected || m.unsent.Text != m.input.Value() {
		m.unsent = control.Send{To: m.selected, Text: m.input.Value(), Key: rand.Text()}
	}
	ctx, cancel := context.WithTimeout(m.ctx, limit)
	defer cancel()
	receipt, err := m.home.Client.Send(ctx, m.unsent)
	m.noticeAt = time.Now()
	if err != nil {
		m.notice = "Not confirmed (enter retries): " + err.Error()
		return
	}
	m.notice = cmp.Or(receipt.Note, "Queued as "+string(receipt.ID)) + "."
	m.unsent = control.Send{}
	m.input.Reset()
}
