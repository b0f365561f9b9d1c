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
	db, err := store.OpenReadOnly(ctx, a.home.Database())
	if err == nil {
		defer db.Close()
		queued, err = db.QueueLengths(ctx)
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
			Chats:        []chat.Status{},
			Warnings:     warning.List{},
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
