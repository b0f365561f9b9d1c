// Package alert tells the owner when a trouble starts and when it ends, and an outside monitor that there is none.
package alert

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

// rediscovery is how long a new watchdog takes to find again what the last one knew.
const rediscovery = 30 * time.Second

// Alerter belongs to one goroutine.
type Alerter struct {
	Store *store.Store
	Log   *slog.Logger

	// began and ended are when each trouble was first seen, and first missed.
	began, ended map[string]time.Time
	startedAt    time.Time
	pingedAt     time.Time
	absence      absence
}

// trouble is the warnings that have one cause.
type trouble struct {
	warning.Warning
	personas []string
}

func troubles(status control.Status) map[string]*trouble {
	found := map[string]*trouble{}
	for _, p := range status.Personas {
		for _, standing := range p.Warnings {
			if !standing.Code.NeedsAlert() {
				continue
			}
			cause := standing.Cause(p.Name)
			if found[cause] == nil {
				found[cause] = &trouble{Warning: standing}
			}
			found[cause].personas = append(found[cause].personas, p.Name)
		}
	}
	return found
}

// Interval says when the next step is due.
func (a *Alerter) Interval() time.Duration {
	if a.startedAt.IsZero() || len(a.began)+len(a.ended) > 0 {
		return time.Second
	}
	return 5 * time.Second
}

// Step compares the warnings with what the owner has been told. A change counts once it has lasted the delay.
func (a *Alerter) Step(ctx context.Context, now time.Time, settings *config.Config, status control.Status) error {
	told, err := a.Store.SentAlerts(ctx)
	if err != nil {
		return err
	}
	present, began, ended := troubles(status), map[string]time.Time{}, map[string]time.Time{}
	lasted := func(before, after map[string]time.Time, cause string) bool {
		if after[cause] = before[cause]; after[cause].IsZero() {
			after[cause] = now
		}
		return now.Sub(after[cause]) >= settings.Upkeep.AlertDelay
	}
	well := true
	for cause, t := range present {
		if !lasted(a.began, began, cause) {
			continue
		}
		if well = false; !slices.ContainsFunc(told, func(known store.SentAlert) bool { return known.Cause == cause }) {
			err = errors.Join(err, a.Store.Raise(ctx, now, store.SentAlert{Cause: cause, Persona: t.personas[0], Summary: t.Problem}, t.alert(settings.Location)))
		}
	}
	if a.startedAt.IsZero() {
		a.startedAt = now
	}
	for _, known := range told {
		if present[known.Cause] == nil && now.Sub(a.startedAt) >= rediscovery && lasted(a.ended, ended, known.Cause) {
			err = errors.Join(err, a.Store.Clear(ctx, now, known, "This has cleared: "+known.Summary))
		}
	}
	a.began, a.ended = began, ended
	if err = errors.Join(err, a.noteAbsence(ctx, now, settings)); err == nil && well {
		a.ping(ctx, now, settings.Upkeep)
	}
	return err
}

func (t *trouble) alert(zone *time.Location) string {
	text := fmt.Sprintf("Since %s: %s", t.Since.In(zone).Format("Mon 15:04"), t.Text)
	if len(t.personas) > 1 {
		text += "\n\nThis concerns " + strings.Join(t.personas, ", ") + "."
	}
	return text
}

func (a *Alerter) ping(ctx context.Context, now time.Time, upkeep config.Upkeep) {
	if upkeep.PingURL == "" || now.Sub(a.pingedAt) < min(time.Minute, upkeep.AlertDelay) {
		return
	}
	a.pingedAt = now
	const limit = 10 * time.Second
	client := chat.NewClient(limit)
	defer client.CloseIdleConnections()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, upkeep.PingURL, nil) // the configuration has parsed it
	response, err := client.Do(request)
	if err != nil {
		a.Log.Warn("ping_url cannot be reached") // the error would quote it
		return
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		a.Log.Warn("ping_url refused the call", "status", response.StatusCode)
	}
}
