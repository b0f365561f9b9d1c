package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"pantheon/internal/control"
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

// ListJobs lists the jobs of all personas, without the prompts that the caller may not read.
func (s *Server) ListJobs(ctx context.Context, caller string) (control.JobList, error) {
	scope, err := s.scopeOf(ctx, caller)
	if err != nil {
		return control.JobList{}, err
	}
	if caller != "" {
		if err := s.Supervisor.JobsListed(ctx, caller); err != nil {
			return control.JobList{}, err
		}
	}
	entries, unlisted := s.Supervisor.AllJobs(ctx)
	jobs, err := job.ReportAll(ctx, s.Store, entries, caller, scope, s.Now())
	return control.JobList{Jobs: jobs, Unlisted: unlisted}, cmp.Or(ctx.Err(), err)
}

func (s *Server) jobList(r *http.Request) (control.JobList, error) {
	return s.ListJobs(r.Context(), callerOf(r))
}

// allJobs serves the older route, whose answer is a bare array. That cannot say that some jobs are missing, so allJobs fails
// unless the list is complete.
func (s *Server) allJobs(r *http.Request) ([]control.Job, error) {
	list, err := s.jobList(r)
	return list.Jobs, cmp.Or(err, list.Err())
}

// askerOn describes the caller to package job, after checking that it may manage that persona's jobs. It also reloads the configuration.
func (s *Server) askerOn(ctx context.Context, caller, persona string) (job.Asker, error) {
	if err := permitOn(caller, ManageJobs, persona); err != nil {
		return job.Asker{}, err
	}
	scope, err := s.scopeOf(ctx, caller)
	s.Supervisor.Refresh()
	return job.Asker{IsPersona: caller != "", Scope: scope}, err
}

// permitSettings refuses a persona the settings that only a person may give a job.
func permitSettings(caller, promptFile, reportTo string, urgent bool) error {
	if urgent {
		return Permit(caller, MakeJobUrgent)
	}
	if promptFile != "" || reportTo != "" {
		return Permit(caller, AddJobThatReadsOrPosts)
	}
	return nil
}

func (s *Server) addJob(ctx context.Context, caller string, request control.NewJob) (control.Job, error) {
	if err := permitSettings(caller, request.PromptFile, request.ReportTo, request.Urgent); err != nil {
		return control.Job{}, err
	}
	by, err := s.askerOn(ctx, caller, request.Persona)
	if err != nil {
		return control.Job{}, err
	}
	entry, err := s.Supervisor.AddJob(ctx, request, by)
	return job.Report(entry, s.Now()), err
}

// PauseJob pauses a job, and cancels its run that still waits.
func (s *Server) PauseJob(ctx context.Context, caller, persona, name string, pause control.JobPause) (control.Job, error) {
	return s.changeJob(ctx, caller, persona, name, job.Pause(pause))
}

// ResumeJob ends a job's pause.
func (s *Server) ResumeJob(ctx context.Context, caller, persona, name string) (control.Job, error) {
	return s.changeJob(ctx, caller, persona, name, job.Resume{})
}

// EditJob changes a job's settings.
func (s *Server) EditJob(ctx context.Context, caller, persona, name string, edit control.JobEdit) (control.Job, error) {
	if err := permitSettings(caller, edit.PromptFile, edit.ReportTo, edit.Urgent != nil && *edit.Urgent); err != nil {
		return control.Job{}, err
	}
	return s.changeJob(ctx, caller, persona, name, job.Edit(edit))
}

func (s *Server) changeJob(ctx context.Context, caller, persona, name string, change job.Change) (control.Job, error) {
	by, err := s.askerOn(ctx, caller, persona)
	if err != nil {
		return control.Job{}, err
	}
	entry, err := s.Supervisor.ChangeJob(ctx, persona, name, change, by)
	return job.Report(entry, s.Now()), err
}

// RemoveJob ends a job, and cancels its run that still waits.
func (s *Server) RemoveJob(ctx context.Context, caller, persona, name string) (control.Done, error) {
	by, err := s.askerOn(ctx, caller, persona)
	if err != nil {
		return control.Done{}, err
	}
	return control.Done{}, s.Supervisor.RemoveJob(ctx, persona, name, by)
}

// RunJob queues a run of a job now.
func (s *Server) RunJob(ctx context.Context, caller, persona, name string) (control.Receipt, error) {
	by, err := s.askerOn(ctx, caller, persona)
	if err != nil {
		return control.Receipt{}, err
	}
	entries, err := s.Supervisor.Jobs(ctx, persona)
	if err != nil {
		return control.Receipt{}, err
	}
	entry, err := job.Find(entries, persona, name)
	if err := cmp.Or(err, by.CheckPause(entry.Job, s.Now())); err != nil {
		return control.Receipt{}, control.UsageError(err)
	}
	if s.actsForPerson(ctx, caller) {
		released, err := s.Supervisor.ReleaseRun(ctx, persona, entry.Job)
		if released != "" || err != nil {
			return control.Receipt{ID: released, State: message.Queued}, err
		}
		entry.Urgent = true // for this run alone
	}
	run, err := s.Scheduler.RunNow(ctx, persona, entry.Job)
	if err == nil && run.Message == "" {
		err = fmt.Errorf("%s did not run: %s", name, run.Reason)
	}
	return control.Receipt{ID: run.Message, State: message.Queued}, err
}

// actsForPerson reports whether the caller is a person, or a persona that is answering one.
func (s *Server) actsForPerson(ctx context.Context, caller string) bool {
	if caller == "" {
		return true
	}
	turn, err := s.turnOf(ctx, caller)
	role := turn.Served.From.Role
	return err == nil && (role == message.Owner || role == message.Guest)
}

// onJob adapts a handler that takes the persona and the job's name from the URL's path.
func onJob[Result any](handle func(ctx context.Context, caller, persona, name string) (Result, error)) func(*http.Request) (Result, error) {
	return func(r *http.Request) (Result, error) {
		return handle(r.Context(), callerOf(r), r.PathValue("persona"), r.PathValue("name"))
	}
}

// onJobWithBody is onJob for a handler that also takes the request's JSON.
func onJobWithBody[Body any](
	handle func(ctx context.Context, caller, persona, name string, body Body) (control.Job, error),
) func(*http.Request) (control.Job, error) {
	return func(r *http.Request) (control.Job, error) {
		return withBody(func(ctx context.Context, caller string, body Body) (control.Job, error) {
			return handle(ctx, caller, r.PathValue("persona"), r.PathValue("name"), body)
		})(r)
	}
}
