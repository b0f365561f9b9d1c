package api

import (
	"context"
	"fmt"
	"net/http"

	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/job"
	"pantheon/internal/message"
)

// scopeOf returns the privacy scope of the message that the caller is answering. A person at a shell gets the owner's private scope.
func (s *Server) scopeOf(ctx context.Context, caller string) (message.Scope, error) {
	if caller == "" {
		return message.OwnerScope, nil
	}
	turn, err := s.turnOf(ctx, caller)
	return turn.Served.Scope, err
}

// Jobs lists the jobs of all personas, without the prompts that the caller may not read.
func (s *Server) Jobs(ctx context.Context, caller string) ([]control.Job, error) {
	scope, err := s.scopeOf(ctx, caller)
	if err != nil {
		return nil, err
	}
	var all []cron.Entry
	for _, name := range s.Supervisor.LatestConfig().Names() {
		entries, err := s.Supervisor.Jobs(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return job.ReportAll(all, caller, scope), nil
}

func (s *Server) listJobs(r *http.Request) ([]control.Job, error) {
	return s.Jobs(r.Context(), callerOf(r))
}

func (s *Server) addJob(ctx context.Context, caller string, request control.NewJob) (control.Job, error) {
	if err := permitOn(caller, ManageJobs, request.Persona); err != nil {
		return control.Job{}, err
	}
	if request.PromptFile != "" || request.ReportTo != "" {
		if err := Permit(caller, AddJobThatReadsOrPosts); err != nil {
			return control.Job{}, err
		}
	}
	scope, err := s.scopeOf(ctx, caller)
	if err != nil {
		return control.Job{}, err
	}
	s.Supervisor.Refresh()
	entry, err := s.Supervisor.AddJob(ctx, request, scope)
	return job.Report(entry), err
}

func (s *Server) removeJob(r *http.Request) (control.Done, error) {
	name := r.PathValue("persona")
	if err := permitOn(callerOf(r), ManageJobs, name); err != nil {
		return control.Done{}, err
	}
	s.Supervisor.Refresh()
	return control.Done{}, s.Supervisor.RemoveJob(r.Context(), name, r.PathValue("name"))
}

func (s *Server) runJob(r *http.Request) (control.Receipt, error) {
	ctx, name := r.Context(), r.PathValue("persona")
	if err := permitOn(callerOf(r), ManageJobs, name); err != nil {
		return control.Receipt{}, err
	}
	s.Supervisor.Refresh()
	entries, err := s.Supervisor.Jobs(ctx, name)
	if err != nil {
		return control.Receipt{}, err
	}
	entry, err := job.Find(entries, name, r.PathValue("name"))
	if err != nil {
		return control.Receipt{}, control.UsageError(err)
	}
	run, err := s.Scheduler.RunNow(ctx, name, entry.Job)
	if err == nil && run.Message == "" {
		err = fmt.Errorf("%s did not run: %s", entry.Name, run.Reason)
	}
	return control.Receipt{ID: run.Message, State: message.Queued}, err
}
