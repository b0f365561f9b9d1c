// Package alert tells the owner when a problem starts and when it ends, and pings an outside monitor while there is none.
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

// rediscoveryTime is how long a new watchdog needs to find the last one's problems again. No alert is cleared before then.
const rediscoveryTime = 30 * time.Second

// Alerter raises and clears the owner's alerts. It is not safe for concurrent use.
type Alerter struct {
	Store *store.Store
	Log   *slog.Logger

	// began and ended hold, by cause, when an incident was first seen and when it was first found to be gone.
	began, ended map[string]time.Time
	startedAt    time.Time
	pingedAt     time.Time
	absence      absence
}

// incident groups the warnings that have the same cause.
type incident struct {
	warning.Warning
	personas []string
	// isUrgent is true if any of the warnings is.
	isUrgent bool
}

func incidents(status control.Status) map[string]*incident {
	found := map[string]*incident{}
	for _, p := range status.Personas {
		for _, active := range p.Warnings {
			if !active.Code.NeedsAlert() {
				continue
			}
			cause := active.Cause(p.Name)
			if found[cause] == nil {
				found[cause] = &incident{Warning: active}
			}
			found[cause].personas = append(found[cause].personas, p.Name)
			found[cause].isUrgent = found[cause].isUrgent || active.IsUrgent()
		}
	}
	return found
}

// Interval returns how long to wait before the next Step.
func (a *Alerter) Interval() time.Duration {
	if a.startedAt.IsZero() || len(a.began)+len(a.ended) > 0 {
		return time.Second
	}
	return 5 * time.Second
}

// Step compares the warnings with what the owner has been told. A change counts once it has lasted the delay.
func (a *Alerter) Step(ctx context.Context, now time.Time, settings *config.Config, status control.Status) error {
	sent, err := a.Store.SentAlerts(ctx)
	if err != nil {
		return err
	}
	present := incidents(status)
	began := map[string]time.Time{}
	ended := map[string]time.Time{}
	lasted := func(before, after map[string]time.Time, cause string) bool {
		after[cause] = before[cause]
		if after[cause].IsZero() {
			after[cause] = now
		}
		return now.Sub(after[cause]) >= settings.Upkeep.AlertDelay
	}
	healthy := true
	for cause, t := range present {
		if !lasted(a.began, began, cause) {
			continue
		}
		healthy = false
		if !slices.ContainsFunc(sent, func(known store.SentAlert) bool { return known.Cause == cause }) {
			raised := store.SentAlert{Cause: cause, Persona: t.personas[0], Summary: t.Problem}
			err = errors.Join(err, a.Store.Raise(ctx, now, raised, t.kind(), t.alert(settings.Location)))
		}
	}
	if a.startedAt.IsZero() {
		a.startedAt = now
	}
	for _, known := range sent {
		if present[known.Cause] == nil && now.Sub(a.startedAt) >= rediscoveryTime && lasted(a.ended, ended, known.Cause) {
			err = errors.Join(err, a.Store.Clear(ctx, now, known, clearedNotice(known)))
		}
	}
	a.began = began
	a.ended = ended
	err = errors.Join(err, a.reportAbsence(ctx, now, settings))
	if err == nil && healthy {
		a.ping(ctx, now, settings.Upkeep)
	}
	return err
}

// clearedNotice is empty if there is nothing to say.
func clearedNotice(known store.SentAlert) string {
	if !warning.EndIsNews(known.Cause) {
		return ""
	}
	return "This has cleared: " + known.Summary
}

func (t *incident) kind() store.OutboundKind {
	if t.isUrgent {
		return store.Alert
	}
	return store.Advisory
}

func (t *incident) alert(zone *time.Location) string {
	text := fmt.Sprintf("Since %s: %s", t.Since.In(zone).Format("Mon 15:04"), t.InChat())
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
		a.Log.Warn("ping_url cannot be reached") // the error is not logged, since it would quote the URL
		return
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		a.Log.Warn("ping_url refused the call", "status", response.StatusCode)
	}
}
