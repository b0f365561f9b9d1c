package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/launch"
	"pantheon/internal/message"
)

// maxJobs is how many jobs one persona may have.
const maxJobs = 200

// Add returns the job that a command asks for, and whether it has to be stored. existing are the persona's jobs.
func Add(existing []cron.Entry, request control.NewJob, by Asker, p config.Persona, now time.Time) (entry cron.Entry, isChanged bool, err error) {
	added, err := New(request, p, by.Scope, now)
	if err != nil {
		return added, false, err
	}
	if request.Paused {
		added.Pause.By = by.pauser()
	}
	named := request.Name != ""
	entry, isNew, err := admit(existing, added, named)
	if isNew && !named && by.IsPersona {
		entry = withReadableName(existing, entry)
	}
	isRepeat := !isNew && entry.Source == cron.Added && indexOf(existing, added.Name) >= 0
	if by.HarnessTurn == "" || !isNew && !isRepeat {
		return entry, isNew, err
	}
	// A harness adds its jobs at each start, so a name that it uses again means the same job.
	if named && isRepeat && harnessMayReplace(entry, added.Job) {
		entry, err = addedAgain(entry, added.Job, now)
	}
	entry.Harness = cron.HarnessMark{Turn: by.HarnessTurn, New: isNew || entry.Harness.New}
	return entry, err == nil, err
}

// New builds the job that a command asks for. A job that is asked for in a private chat reports to that chat.
func New(request control.NewJob, p config.Persona, scope message.Scope, now time.Time) (cron.Entry, error) {
	// A job needs a scope for its runs, and a place that may see its reports.
	if scope == message.UnknownScope {
		return cron.Entry{}, fmt.Errorf("no job was added, because %w", message.ErrUnknownScope)
	}
	job := cron.Job{
		Schedule:   strings.Join(strings.Fields(request.Schedule), " "),
		Timezone:   cmp.Or(request.Timezone, p.Timezone),
		Prompt:     request.Prompt,
		PromptFile: config.Resolve(p.Workspace, request.PromptFile),
		ReportTo:   cmp.Or(request.ReportTo, p.ReportTo),
		Model:      cron.OwnModel(request.Model),
		Urgent:     request.Urgent,
	}
	if scope.Place() != "" {
		job.Private = true
		job.ReportTo = scope.Place()
	}
	at, err := timeOf(request, job.Timezone, now)
	if err != nil {
		return cron.Entry{}, err
	}
	job.At = at
	job.SkipMissed, err = cron.ParseMissed(request.Missed)
	if err != nil {
		return cron.Entry{}, err
	}
	job.Fresh, err = cron.ParseContext(request.Context)
	if err != nil {
		return cron.Entry{}, err
	}
	job.Name = cmp.Or(request.Name, automaticName(job))
	if mistakes := append(job.Validate(), p.CheckJob(job)...); len(mistakes) > 0 {
		return cron.Entry{}, mistakes[0].Err
	}
	if err := checkPrompt(job); err != nil {
		return cron.Entry{}, err
	}
	due, err := job.Next(now)
	return cron.Entry{Job: job, Persona: p.Name, Source: cron.Added, Due: due}, err
}

// timeOf returns when a job that runs once is due. It is zero for a job with a schedule.
func timeOf(request control.NewJob, zone string, now time.Time) (time.Time, error) {
	given := slices.DeleteFunc([]string{strings.TrimSpace(request.Schedule), request.At, request.In}, func(text string) bool { return text == "" })
	switch {
	case len(given) != 1:
		return time.Time{}, errors.New("give one of --schedule, --at and --in")
	case request.At != "":
		return cron.ParseTime(request.At, zone, now)
	case request.In != "":
		wait, err := cron.ParseDuration(request.In)
		return now.Add(wait).Round(time.Second), err
	}
	return time.Time{}, nil
}

// checkPrompt refuses at once what would otherwise fail only at the first run.
func checkPrompt(job cron.Job) error {
	if job.PromptFile == "" {
		return message.CheckText(job.Prompt)
	}
	if _, err := launch.ReadStart(job.PromptFile, 1); err != nil {
		return fmt.Errorf("--prompt-file %s: %w", job.PromptFile, launch.Cause(err))
	}
	return nil
}

// automaticName derives a name from the whole job, so that a harness which adds its jobs at each start does not duplicate them.
// Stored names rely on this exact text. A new field of a job may be appended to it only when that field is set.
func automaticName(job cron.Job) string {
	text := fmt.Sprintf("{ %s %v %s false %s %s [] 0s %t %s %t}",
		job.Schedule, job.At, job.Timezone, job.Prompt, job.PromptFile, job.SkipMissed, job.ReportTo, job.Private)
	if job.Fresh || job.Model != "" || job.Urgent {
		text += fmt.Sprintf("{%t %s %t}", job.Fresh, job.Model, job.Urgent)
	}
	return "job-" + launch.Digest([]byte(text))[:6]
}

// withReadableName names a new job after its prompt, and keeps its automatic name as an alias. A private job keeps its
// automatic name, because names are shown to callers who may not read the prompt.
func withReadableName(existing []cron.Entry, added cron.Entry) cron.Entry {
	if added.Private {
		return added
	}
	added.Aliases = []string{added.Name}
	added.Name = cron.FreeName(cron.ReadableName(added.Prompt), func(name string) bool { return indexOf(existing, name) >= 0 })
	return added
}

// admit decides whether a new job may join a persona's others. named is true if the caller chose its name.
// A job without a name of its own that exists already is a repeat, and then the existing one is returned.
func admit(existing []cron.Entry, added cron.Entry, named bool) (entry cron.Entry, isNew bool, err error) {
	found, err := Find(existing, added.Persona, added.Name)
	exists := err == nil
	switch {
	case exists && !named:
		return found, false, nil
	case exists:
		return found, false, fmt.Errorf("%s has a job %q already: choose another name, or remove that one", added.Persona, added.Name)
	case len(existing) >= maxJobs:
		return added, false, fmt.Errorf("%s is at the limit of %d jobs: remove one", added.Persona, maxJobs)
	}
	return added, true, nil
}

// CheckRemovable refuses a job that would come back, or that only the agent can delete.
func CheckRemovable(entry cron.Entry, configFile string) error {
	switch entry.Source {
	case cron.FromConfig:
		return fmt.Errorf("%s is declared in %s: remove it there", entry.Name, configFile)
	case cron.Durable:
		return fmt.Errorf("%s is the agent's own durable job: ask a persona to delete it", entry.Name)
	default:
		return nil
	}
}
