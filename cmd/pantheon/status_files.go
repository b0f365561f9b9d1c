package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/chat"
	"pantheon/internal/control"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

// statusFromFiles builds the status from the home's files, for when no watchdog runs.
func (a *app) statusFromFiles(ctx context.Context) (control.Status, error) {
	var status control.Status
	settings, err := a.config()
	if err != nil {
		return status, err
	}
	var queued map[string]int
	now := time.Now().In(settings.Location)
	usages := map[string]control.Usage{}
	db, err := store.OpenReadOnly(ctx, a.home.Database())
	if err == nil {
		defer db.Close()
		queued, err = db.QueueLengths(ctx)
	}
	if err == nil {
		usages, err = storedUsages(ctx, db, settings.Names(), now)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return status, err
	}
	for _, p := range settings.Personas {
		folder := a.home.Persona(p.Name)
		run, _ := folder.Run().Read()
		conversation, _ := folder.Conversation().Read()
		spec, _ := folder.Spec().Read()
		entry := control.Persona{
			Name:         p.Name,
			DisplayName:  p.DisplayName,
			Description:  p.Description,
			State:        persona.StatusWithoutWatchdog(run.Runner.Alive()),
			Conversation: conversation.ID,
			Queued:       queued[p.Name],
			Restarts:     run.Restarts,
			Delivery:     cmp.Or(spec.Way, agent.ByKeys),
			Holds:        []persona.Hold{},
			Usage:        usages[p.Name],
			Chats:        []chat.Status{},
			Warnings:     warning.List{},
		}
		if db == nil {
			entry.Usage.ContextSource = control.ContextUnknown
			entry.Usage.Subscription = control.SubscriptionOf(agent.WindowReading{}, control.NoReadingStored, now)
		}
		for _, bot := range p.Bots {
			entry.Chats = append(entry.Chats, chat.Status{Service: bot.Service, State: chat.Disconnected})
		}
		if run.Runner.Alive() {
			undelivered := warning.New(warning.NoWatchdog, "The sessions run, but nothing is delivered without a watchdog.", "Run `pantheon up`.")
			undelivered.Since = time.Now().Truncate(time.Second)
			entry.Warnings = append(entry.Warnings, undelivered)
		}
		if run.Agent.Alive() {
			entry.PID = run.Agent.PID
		}
		status.Personas = append(status.Personas, entry)
	}
	return status, nil
}

// storedUsages returns each persona's usage as the last watchdog has left it.
func storedUsages(ctx context.Context, db *store.Store, names []string, now time.Time) (map[string]control.Usage, error) {
	states := map[string]persona.State{}
	newest := map[string]agent.WindowReading{} // by account
	for _, name := range names {
		checkpoint, err := db.Checkpoint(ctx, name)
		if err != nil {
			return nil, err
		}
		states[name] = checkpoint.State
		if reading := checkpoint.State.Windows; reading.At.After(newest[reading.Account].At) {
			newest[reading.Account] = reading
		}
	}
	usages := map[string]control.Usage{}
	for name, state := range states {
		cursor, err := db.TranscriptCursor(ctx, state.Transcript)
		if err != nil {
			return nil, err
		}
		usage := control.Usage{Subscription: control.SubscriptionOf(newest[state.Windows.Account], control.NoReadingStored, now)}
		usage.SetContext(state.ContextSize, cursor.Context)
		usage.Turns, usage.Tokens, err = db.Today(ctx, name, now)
		if err != nil {
			return nil, err
		}
		usages[name] = usage
	}
	return usages, nil
}
