package control

import "time"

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
}
