package api

import (
	"context"
	"net/http"
	"os"
	"runtime"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/control"
	"pantheon/internal/upkeep/doctor"
	"pantheon/internal/usage"
)

// Status reports on the watchdog and every persona.
func (s *Server) Status(ctx context.Context) (control.Status, error) {
	queued, err := s.Store.QueueLengths(ctx)
	status := s.QuickStatus(queued)
	for i, p := range status.Personas {
		// A store that cannot be written must not hide the warning that says so.
		status.Personas[i].Usage, _ = s.Supervisor.Usage(ctx, p.Name)
	}
	return status, err
}

// UsageReport adds up what was used in a period. It covers all personas if only is empty.
func (s *Server) UsageReport(ctx context.Context, period usage.Period, only string) (usage.Report, error) {
	status, err := s.Status(ctx) // this also counts what is new
	if err != nil {
		return usage.Report{}, err
	}
	uses, err := s.Store.UseBetween(ctx, period.Day(0), period.Now)
	return usage.NewReport(period, status.Personas, uses, only), err
}

// LocalNow is the time in the configured zone.
func (s *Server) LocalNow() time.Time { return s.Now().In(s.Supervisor.Config().Location) }

// QuickStatus is the status without the usage. It reads neither the store nor a transcript. queued is the length of each persona's queue.
func (s *Server) QuickStatus(queued map[string]int) control.Status {
	status := control.Status{Watchdog: control.Watchdog{PID: os.Getpid(), Goroutines: runtime.NumGoroutine()}}
	for _, p := range s.Supervisor.Config().Personas {
		one := s.Supervisor.Status(p, queued[p.Name])
		bots, botWarnings := s.Switchboard.Status(p)
		one.Chats = append([]chat.Status{}, bots...)
		one.Warnings = append(one.Warnings, botWarnings...)
		status.Personas = append(status.Personas, one)
	}
	return status
}

func (s *Server) status(r *http.Request) (control.Status, error) { return s.Status(r.Context()) }

func (s *Server) tools(*http.Request) ([]control.Tool, error) { return s.Supervisor.Tools(), nil }

func (s *Server) doctor(r *http.Request) ([]control.Check, error) {
	s.Supervisor.Refresh() // the doctor reads the files too, and reports a bad edit
	status, err := s.Status(r.Context())
	return doctor.Examine(r.Context(), s.Home, status), err
}
