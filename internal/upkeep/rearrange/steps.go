package rearrange

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/store"
)

// ReasonRemoved is why a removal ends the persona's messages.
const ReasonRemoved = "the persona was removed with `pantheon remove`"

// Begin checks a change and records it. From then on it will be made, whatever happens. The caller holds the home's lock.
func Begin(ctx context.Context, h home.Home, change home.Change) error {
	if h.HasPendingChange() {
		return errors.New("another rename or removal is under way: try again when that is done")
	}
	if _, err := Check(ctx, h, change); err != nil {
		return err
	}
	return errors.Join(h.PendingChange().Write(change), home.SyncFolder(string(h)))
}

// Site is a home in which no watchdog's services run, and whose lock the caller holds.
type Site struct {
	Home  home.Home
	Store *store.Store
	// EndProcesses ends every process of a persona.
	EndProcesses func(persona string)
}

// Finish makes the pending change, if there is one.
func (s Site) Finish(ctx context.Context) error {
	if !s.Home.HasPendingChange() {
		return nil
	}
	change, err := s.Home.PendingChange().Read()
	if err != nil {
		return err
	}
	for _, name := range change.Names() {
		if err := config.CheckName(name); err != nil {
			return fmt.Errorf("%s is damaged (%w): remove it", s.Home.PendingChange(), err)
		}
	}
	for _, step := range s.steps(context.WithoutCancel(ctx), change) {
		if err := step(); err != nil {
			return fmt.Errorf("%s is not finished: %w. Mend that, and `pantheon up` finishes it", change, err)
		}
	}
	return nil
}

func (s Site) steps(ctx context.Context, change home.Change) []func() error {
	return []func() error{
		func() error { return s.endProcesses(change) },
		func() error { return s.changeRecords(ctx, change) },
		func() error { return s.changeFolder(change) },
		func() error { return s.recordFormerName(change) },
		func() error { return s.changeFile(change, func(d config.Drafts) *config.Draft { return d.Secrets }) },
		func() error { return s.changeFile(change, func(d config.Drafts) *config.Draft { return d.Settings }) },
		s.Home.PendingChange().Remove,
	}
}

func (s Site) endProcesses(change home.Change) error {
	for _, name := range change.Names() {
		s.EndProcesses(name)
		// launch.json has the old folder's paths, so no runner may start from it.
		if err := s.Home.Persona(name).Spec().Remove(); err != nil {
			return err
		}
	}
	return nil
}

func (s Site) changeRecords(ctx context.Context, change home.Change) error {
	if !change.Remove {
		return s.Store.RenamePersona(ctx, change.Persona, change.NewName, movesOf(s.Home, change).Apply)
	}
	if err := s.Store.CancelMessagesTo(ctx, time.Now(), change.Persona, ReasonRemoved); err != nil {
		return err
	}
	return s.Store.RemovePersona(ctx, change.Persona)
}

func (s Site) changeFolder(change home.Change) (err error) {
	folder := string(s.Home.Persona(change.Persona))
	if change.Remove {
		err = os.RemoveAll(folder)
	} else {
		err = merge(folder, string(s.Home.Persona(change.NewName)))
	}
	return errors.Join(err, home.SyncFolder(filepath.Dir(folder)))
}

// recordFormerName stores a renamed persona's old name, so that a command that is given that name can point to the new one.
func (s Site) recordFormerName(change home.Change) error {
	if change.Remove {
		return nil
	}
	return s.Home.Persona(change.NewName).AddFormerName(change.Persona)
}

// changeFile edits the file as it is now, so that it keeps what a person has written since the change began.
func (s Site) changeFile(change home.Change, choose func(config.Drafts) *config.Draft) error {
	drafts, err := config.ReadDrafts(s.Home.Config(), s.Home.Secrets())
	if err != nil {
		return err
	}
	if err := edit(s.Home, drafts, change); err != nil {
		return err
	}
	return save(choose(drafts))
}
