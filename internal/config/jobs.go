package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/cron"
)

const (
	defaultHeartbeat   = "00:05"
	defaultWhenTimeout = 30 * time.Second
)

type jobSection struct {
	Name        string   `toml:"name"`
	Schedule    string   `toml:"schedule"`
	Timezone    string   `toml:"timezone"`
	Prompt      string   `toml:"prompt"`
	PromptFile  string   `toml:"prompt_file"`
	RunsIn      string   `toml:"runs_in"`
	Missed      string   `toml:"missed"`
	When        []string `toml:"when"`
	WhenTimeout string   `toml:"when_timeout"`
	WhenOutput  bool     `toml:"when_output"`
	ReportTo    string   `toml:"report_to"`
	Paused      bool     `toml:"paused"`
	Context     string   `toml:"context"`
	Model       string   `toml:"model"`
	Urgent      bool     `toml:"urgent"`
}

func (p *parser) heartbeat() cron.Schedule {
	expression := cmp.Or(p.doc.Heartbeat, defaultHeartbeat)
	if daily, ok := cron.Daily(expression); ok {
		expression = daily
	}
	parsed, err := cron.Parse(expression, p.doc.Timezone)
	if err != nil {
		p.fail(p.positions.line("heartbeat"), `heartbeat is a time of day such as "00:05", or a `+err.Error())
	}
	return parsed
}

func (p *parser) jobs(persona Persona, sections []jobSection) []cron.Entry {
	var jobs []cron.Entry
	for i, section := range sections {
		check := func(key string, err error) {
			if err == nil {
				return
			}
			text := fmt.Sprintf("%s's job %q: %v", persona.Name, section.Name, err)
			item := []string{"jobs", strconv.Itoa(i)}
			if p.lineOf(persona.Name, append(item, key)) > 0 {
				item = append(item, key)
			}
			p.failAt(persona.Name, item, text)
		}
		job := section.job(persona, check)
		if slices.ContainsFunc(jobs, func(other cron.Entry) bool { return other.Name == job.Name }) {
			check("name", errors.New("another job has that name"))
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// job builds the job that the section declares. It reports each mistake to check, with the key at fault.
func (s jobSection) job(persona Persona, check func(key string, err error)) cron.Entry {
	job := cron.Entry{
		Persona:   persona.Name,
		Source:    cron.FromConfig,
		InSession: s.RunsIn == "session",
		Job: cron.Job{
			Name:       s.Name,
			Schedule:   strings.Join(strings.Fields(s.Schedule), " "),
			Timezone:   cmp.Or(s.Timezone, persona.Timezone),
			Prompt:     s.Prompt,
			PromptFile: Resolve(persona.Workspace, s.PromptFile),
			ReportTo:   cmp.Or(s.ReportTo, persona.ReportTo),
			WhenOutput: s.WhenOutput,
			Model:      cron.OwnModel(s.Model),
			Urgent:     s.Urgent,
		},
	}
	if s.Paused {
		job.Pause.By = cron.ByPerson
	}
	var err error
	job.Fresh, err = cron.ParseContext(s.Context)
	check("context", err)
	job.SkipMissed, err = cron.ParseMissed(s.Missed)
	check("missed", err)
	if !slices.Contains([]string{"", "watchdog", "session"}, s.RunsIn) {
		check("runs_in", fmt.Errorf(`runs_in %q is unknown: use "watchdog" or "session"`, s.RunsIn))
	}
	if len(s.When) > 0 {
		job.WhenTimeout = defaultWhenTimeout
		for _, arg := range s.When {
			job.When = append(job.When, expandTilde(arg))
		}
	}
	if s.WhenTimeout != "" {
		job.WhenTimeout, err = cron.ParseDuration(s.WhenTimeout)
		check("when_timeout", err)
	}
	for _, mistake := range append(job.Validate(), persona.CheckJob(job.Job)...) {
		check(mistake.Key, mistake.Err)
	}
	if job.InSession {
		s.checkSessionJob(job, persona, check)
	}
	return job
}

// checkSessionJob reports each setting that the agent's own scheduler does not support.
func (s jobSection) checkSessionJob(job cron.Entry, persona Persona, check func(key string, err error)) {
	parsed, _ := cron.Parse(job.Schedule, job.Timezone) // Validate has reported any error
	_, calendar := parsed.Plain()
	limits := []struct {
		key, what string
		broken    bool
	}{
		{"schedule", "@every", !calendar},
		{"schedule", "a zone of its own", strings.Contains(s.Schedule, "TZ=")},
		{"timezone", "a zone of its own", job.Timezone != persona.Timezone},
		{"when", "when", len(s.When) > 0},
		{"missed", "missed", s.Missed != ""},
		{"context", "a fresh context", job.Fresh},
		{"model", "a model of its own", job.Model != ""},
	}
	for _, limit := range limits {
		if limit.broken {
			check(limit.key, fmt.Errorf(`a job in the session cannot have %s: use runs_in = "watchdog"`, limit.what))
		}
	}
}
