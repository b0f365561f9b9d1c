package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"pantheon/internal/control"
	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// How much is added to a message, and found by a search.
const (
	recalledEpisodes = 3
	recalledLinks    = 5
	foundEpisodes    = 10
)

// scopesOf returns those that may be recalled for a message. The terminal's and the jobs' go only where no guest can follow.
func (d *daemon) scopesOf(ctx context.Context, m message.Message) []string {
	scopes := []string{"", m.Scope}
	first, _ := d.store.Message(ctx, m.Cause.Chain) // without one, nothing is added
	if at, err := place.Parse(m.Scope); err == nil && at.Service.IsUser(at.Channel) && first.From.Role == message.Owner {
		scopes = append(scopes, message.Home)
	}
	return scopes
}

// channelOf names the note that goes with a message.
func channelOf(m message.Message) string {
	if channel, _, _ := strings.Cut(m.Thread, "/"); m.Scope == "" {
		return channel
	}
	return m.Scope
}

// recall returns what the conversation lacks for a message.
func (l *loop) recall(ctx context.Context, m message.Message) (string, error) {
	db, scopes, now := l.daemon.store, l.daemon.scopesOf(ctx, m), time.Now()
	var lines []string
	for _, item := range l.plan.config.WorkItems(m.Text) {
		trail, err := db.Trail(ctx, item)
		if err != nil {
			return "", err
		}
		var links []string
		for _, mention := range trail {
			if mention.Place != m.Thread && slices.Contains(scopes, mention.Scope) && len(links) < recalledLinks {
				links = append(links, strings.TrimSpace(mention.Place+" "+mention.Link))
			}
		}
		if len(links) > 0 {
			lines = append(lines, fmt.Sprintf("- %s is also in: %s", item, strings.Join(links, ", ")))
		}
	}
	if l.given = (store.Given{}); !l.plan.persona.Memory {
		return strings.Join(lines, "\n"), nil
	}
	l.given = store.Given{Persona: l.name, Conversation: l.State.Conversation, Channel: channelOf(m)}
	note, noteErr := db.Note(ctx, now, l.name, l.given.Channel, l.given.Conversation)
	if note != "" {
		lines = append(lines, "- Your note for this channel: "+strings.Join(strings.Fields(note), " "))
	}
	episodes, err := db.Search(ctx, store.Search{Persona: l.name, Text: m.Text, Limit: recalledEpisodes, Scopes: scopes, Conversation: l.given.Conversation})
	for _, episode := range episodes {
		lines, l.given.Episodes = append(lines, "- "+episode.Line(m.Text, l.plan.config.Location)), append(l.given.Episodes, episode.ID)
	}
	return strings.Join(lines, "\n"), errors.Join(noteErr, err)
}

// reader says whose eyes a caller reads with. A person names the persona, and sees every scope.
func (d *daemon) reader(ctx context.Context, caller, named string) (name string, w work, scopes []string, err error) {
	if caller == "" {
		_, err = d.configured(named)
		return named, w, nil, err
	}
	if cmp.Or(named, caller) != caller {
		return "", w, nil, control.WrongCall(fmt.Errorf("a persona reads and keeps only what is its own: ask %s", named))
	}
	w, err = d.workOf(ctx, caller)
	return caller, w, d.scopesOf(ctx, w.served), err
}

func (d *daemon) remembers(name, caller string) error {
	if p, _ := d.roster.config.Load().Persona(name); !p.Memory && caller != "" {
		return control.WrongCall(errors.New("this persona's memory is switched off"))
	}
	return nil
}

func (d *daemon) Recall(ctx context.Context, caller string, request control.Recall) ([]memory.Episode, error) {
	name, _, scopes, err := d.reader(ctx, caller, request.Persona)
	if err = cmp.Or(err, d.remembers(name, caller)); err != nil {
		return nil, err
	}
	found, err := d.store.Search(ctx, store.Search{Persona: name, Text: request.Query, Limit: foundEpisodes, Scopes: scopes})
	return append([]memory.Episode{}, found...), err
}

func (d *daemon) Forget(ctx context.Context, caller string, request control.Forget) (control.Done, error) {
	if caller != "" {
		return control.Done{}, control.WrongCall(errors.New("a persona cannot erase memory: that is for an owner"))
	}
	count, err := d.store.Forget(ctx, request.Persona, request.IDs)
	if err == nil && count < len(request.IDs) {
		err = fmt.Errorf("%s had only %d of those episodes, which are forgotten now", request.Persona, count)
	}
	return control.Done{Note: fmt.Sprintf("%s has forgotten %d episodes.", request.Persona, count)}, err
}

func (d *daemon) Note(ctx context.Context, caller string, request control.Note) (control.Text, error) {
	name, w, _, err := d.reader(ctx, caller, request.Persona)
	if err = cmp.Or(err, d.remembers(name, caller)); err != nil {
		return control.Text{}, err
	}
	channel := cmp.Or(request.Channel, message.Home)
	if caller != "" {
		channel = channelOf(w.served)
	}
	if request.Text == nil {
		text, err := d.store.Note(ctx, time.Now(), name, channel, "")
		return control.Text{Text: text}, err
	}
	if utf8.RuneCountInString(*request.Text) > memory.MaxNote {
		return control.Text{}, control.WrongCall(fmt.Errorf("a note may have %d characters: shorten it", memory.MaxNote))
	}
	return control.Text{Text: *request.Text}, d.store.SetNote(ctx, time.Now(), name, channel, *request.Text)
}

func (d *daemon) Trail(ctx context.Context, caller string, request control.Text) ([]control.Mention, error) {
	settings := d.roster.config.Load()
	if settings.WorkItem == nil {
		return nil, control.WrongCall(fmt.Errorf("set work_item_pattern in %s first, such as 'HAN-[0-9]+'", d.home.Config()))
	}
	var scopes []string
	if caller != "" {
		var err error
		if _, _, scopes, err = d.reader(ctx, caller, ""); err != nil {
			return nil, err
		}
	}
	trail, err := d.store.Trail(ctx, strings.ToUpper(request.Text))
	visible := []control.Mention{}
	for _, mention := range trail {
		if scopes == nil || slices.Contains(scopes, mention.Scope) {
			visible = append(visible, control.Mention{Place: mention.Place, Link: mention.Link, Private: mention.Scope != "", At: mention.At})
		}
	}
	return visible, err
}
