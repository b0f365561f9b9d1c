package control

import (
	"time"

	"pantheon/internal/cron"
	"pantheon/internal/message"
)

// Job is a job of any kind.
type Job struct {
	Persona    string    `json:"persona"`
	Name       string    `json:"name"`
	Schedule   string    `json:"schedule"` // "once" for a job that does not recur
	RunsIn     string    `json:"runs_in"`
	Next       time.Time `json:"next"`
	Source     string    `json:"source"`
	Timezone   string    `json:"timezone"`
	Prompt     string    `json:"prompt"`
	PromptFile string    `json:"prompt_file,omitempty"`
	ReportTo   string    `json:"report_to,omitempty"`
	Expires    time.Time `json:"expires,omitzero"`

	// Aliases are the automatic names that it also answers to.
	Aliases []string `json:"aliases,omitempty"`
	InWords string   `json:"schedule_in_words"`
	// Private is true if the job was asked for in a private place, or may have been.
	Private     bool      `json:"private"`
	Paused      bool      `json:"paused"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// Edited is true if a command has changed the job, so that it differs from its Source.
	Edited     bool   `json:"edited"`
	Context    string `json:"context"`
	Model      string `json:"model,omitempty"`
	Urgent     bool   `json:"urgent"`
	WhenOutput bool   `json:"when_output"`
	// Last is its latest run that was not skipped.
	Last JobResult `json:"last,omitzero"`
}

// JobResult is what became of a job's run.
type JobResult struct {
	Due     time.Time     `json:"due"`
	Outcome message.State `json:"outcome"`
	Reason  string        `json:"reason,omitempty"`
	Message message.ID    `json:"message,omitempty"`
}

// Traits names the settings in which the job differs from an ordinary one.
func (j Job) Traits() []string {
	var traits []string
	if j.Context == "fresh" {
		traits = append(traits, "fresh")
	}
	if j.Model != "" {
		traits = append(traits, j.Model)
	}
	if j.Urgent {
		traits = append(traits, "urgent")
	}
	if j.Edited && j.Source != string(cron.Added) {
		traits = append(traits, "edited")
	}
	return traits
}

// EditNote says how an edit relates to the file that declares the job. It is empty for any other job.
func (j Job) EditNote() string {
	if !j.Edited || j.Source != string(cron.FromConfig) {
		return ""
	}
	return "`pantheon.toml` is unchanged: the edit holds until you change that setting there, or reset it."
}

// WithoutPrompt returns the job for a reader who may not see its prompt.
// A readable name is derived from the prompt, so it is replaced with the job's automatic name.
func (j Job) WithoutPrompt() Job {
	j.Prompt = ""
	j.Last.Reason = ""
	if len(j.Aliases) > 0 {
		j.Name = j.Aliases[0]
	}
	return j
}

// NewJob asks for a job, with one of Schedule, At and In, as a person writes them.
type NewJob struct {
	Persona    string `json:"persona"`
	Name       string `json:"name,omitempty"`
	Schedule   string `json:"schedule,omitempty"`
	At         string `json:"at,omitempty"`
	In         string `json:"in,omitempty"`
	Timezone   string `json:"timezone,omitempty"`
	Prompt     string `json:"prompt,omitempty"`
	PromptFile string `json:"prompt_file,omitempty"`
	Missed     string `json:"missed,omitempty"`
	ReportTo   string `json:"report_to,omitempty"`
	Context    string `json:"context,omitempty"`
	Model      string `json:"model,omitempty"`
	Urgent     bool   `json:"urgent,omitempty"`
	Paused     bool   `json:"paused,omitempty"`
}

// JobPause asks for a pause. Until is as a person writes it, and empty for a pause that lasts until a resume.
type JobPause struct {
	Until string `json:"until,omitempty"`
}

// JobEdit names the settings to change, as a person writes them. An empty text or a nil pointer changes nothing.
type JobEdit struct {
	// Reset undoes the earlier edits first.
	Reset    bool   `json:"reset,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	// At is the time of a job that runs once, or the time of day of one that recurs.
	At         string `json:"at,omitempty"`
	In         string `json:"in,omitempty"`
	Timezone   string `json:"timezone,omitempty"`
	Prompt     string `json:"prompt,omitempty"`
	PromptFile string `json:"prompt_file,omitempty"`
	Missed     string `json:"missed,omitempty"`
	ReportTo   string `json:"report_to,omitempty"`
	Context    string `json:"context,omitempty"`
	// Model is "default" for the persona's model.
	Model      *string `json:"model,omitempty"`
	Urgent     *bool   `json:"urgent,omitempty"`
	WhenOutput *bool   `json:"when_output,omitempty"`
}
