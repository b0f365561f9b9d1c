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
	noteLife        = 8 * time.Second
)

// Home is what the view shows and acts on.
type Home struct {
	Client *control.Client
	// Status also works without a watchdog.
	Status func(context.Context) (control.Status, error)
	Pane   func(ctx context.Context, persona string) string
	Attach func(persona string) *exec.Cmd
}

// mode is what the keys mean.
type mode int

const (
	choosing mode = iota
	writing
	confirming
)

type model struct {
	ctx           context.Context
	home          Home
	width, height int
	snapshot
	selected string
	mode     mode
	input    textinput.Model
	unsent   control.Send // the last try, if it failed
	note     string
	notedAt  time.Time
}

// snapshot is the home at one moment, with the pane of one persona.
type snapshot struct {
	status       control.Status
	jobs         []control.Job
	paneOf, pane string
	err          error
}

type (
	tick    struct{}
	outcome string
	// polled is a snapshot after which the next is due.
	polled snapshot
)

// Run returns when the person quits.
func Run(ctx context.Context, home Home) error {
	m := &model{ctx: ctx, home: home, input: textinput.New()}
	m.input.SetStyles(textinput.Styles{Cursor: textinput.CursorStyle{}}) // its own colours suit only a dark terminal
	if _, err := tea.NewProgram(m, tea.WithContext(ctx)).Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (m *model) Init() tea.Cmd { return func() tea.Msg { return tick{} } }

func (h Home) read(ctx context.Context, selected string) (s snapshot) {
	if s.status, s.err = h.Status(ctx); len(s.status.Personas) > 0 {
		s.jobs, _ = h.Client.Jobs(ctx) // without a watchdog none is due
		s.paneOf = cmp.Or(selected, s.status.Personas[0].Name)
		s.pane = h.Pane(ctx, s.paneOf)
	}
	return s
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var next tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tick:
		selected := m.selected
		next = func() tea.Msg { return polled(m.home.read(m.ctx, selected)) }
	case polled:
		if m.take(snapshot(msg)); time.Since(m.notedAt) > noteLife {
			m.note = ""
		}
		next = tea.Tick(refreshInterval, func(time.Time) tea.Msg { return tick{} })
	case snapshot:
		m.take(msg)
	case outcome:
		m.note, m.notedAt = string(msg), time.Now()
	case tea.KeyPressMsg:
		next = m.press(msg)
	default:
		m.input, next = m.input.Update(msg)
	}
	return m, next
}

// take never lets a message or a restart go to another persona than the one that it was begun for.
func (m *model) take(s snapshot) {
	if m.snapshot = s; m.mode == choosing && m.index() < 0 && len(s.status.Personas) > 0 {
		m.selected = s.status.Personas[0].Name
	}
}

func (m *model) index() int {
	return slices.IndexFunc(m.status.Personas, func(p control.Persona) bool { return p.Name == m.selected })
}

func (m *model) press(key tea.KeyPressMsg) (next tea.Cmd) {
	name := key.String()
	switch m.note = ""; {
	case m.mode == confirming:
		if m.mode = choosing; name == "y" {
			return m.command(control.Restart, " is restarting")
		}
	case m.mode == writing && name == "enter":
		m.send()
	case m.mode == writing && (name == "esc" || name == "ctrl+c"):
		m.mode = choosing
		m.input.Blur()
	case m.mode == writing:
		m.input, next = m.input.Update(key)
	case name == "q" || name == "ctrl+c":
		return tea.Quit
	case m.index() >= 0:
		return m.choose(name)
	}
	return next
}

func (m *model) choose(key string) tea.Cmd {
	switch key {
	case "up", "k":
		return m.move(-1)
	case "down", "j":
		return m.move(1)
	case "enter", "a":
		name := m.selected
		return tea.ExecProcess(m.home.Attach(name), func(err error) tea.Msg {
			if err != nil {
				return outcome("Could not attach. `pantheon attach " + name + "` says why.")
			}
			return nil
		})
	case "s":
		prompt := "To " + m.selected + " (esc leaves): "
		if prompt != m.input.Prompt {
			m.input.Reset() // that draft was for another persona
		}
		m.mode, m.input.Prompt = writing, prompt
		m.input.SetWidth(max(m.width-len(m.input.Prompt)-1, 1))
		return m.input.Focus()
	case "i":
		return m.command(control.Interrupt, "'s turn has ended")
	case "r":
		m.mode = confirming
	}
	return nil
}

func (m *model) move(by int) tea.Cmd {
	all := m.status.Personas
	selected := all[(m.index()+by+len(all))%len(all)].Name
	m.selected = selected
	return func() tea.Msg { return m.home.read(m.ctx, selected) }
}

func (m *model) command(verb control.Verb, done string) tea.Cmd {
	name := m.selected
	return func() tea.Msg {
		result, err := m.home.Client.Command(m.ctx, name, verb)
		if err != nil {
			return outcome(err.Error())
		}
		return outcome(cmp.Or(result.Note, name+done) + ".")
	}
}

// send keeps the text if it was not stored, which is why it waits for that.
// The box stays open, or the letters of a second line would be taken for commands.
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
	if m.notedAt = time.Now(); err != nil {
		m.note = "Not confirmed (enter retries): " + err.Error()
		return
	}
	m.note, m.unsent = cmp.Or(receipt.Note, "Queued as "+string(receipt.ID))+".", control.Send{}
	m.input.Reset()
}
