// Package usage adds up what the personas have used, and puts that and the subscription's windows into words.
// It decides from its arguments alone.
package usage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/store"
)

// The lengths of a report, in days.
const (
	DefaultDays = 7
	MaxDays     = 366
)

// Period is the last days up to a moment, in that moment's zone. The last of them is today.
type Period struct {
	Now  time.Time
	Days int
}

// Check refuses a period that no report covers.
func (p Period) Check() error {
	if p.Days < 1 || p.Days > MaxDays {
		return control.UsageError(fmt.Errorf("the number of days must be from 1 to %d, and is %d", MaxDays, p.Days))
	}
	return nil
}

// Day returns the noon of the period's day i, counted from 0. A change of the clocks may skip a midnight, but never a noon.
func (p Period) Day(i int) time.Time {
	return time.Date(p.Now.Year(), p.Now.Month(), p.Now.Day()-p.Days+1+i, 12, 0, 0, 0, p.Now.Location())
}

// Sum is some turns and their tokens.
type Sum struct {
	Turns int `json:"turns"`
	agent.Tokens
	// Unfinished is the number of replies whose output is counted only in part.
	Unfinished int `json:"unfinished_replies"`
	// Unsplit are tokens that an earlier release has counted, of unknown kind and job. Total includes them.
	Unsplit int `json:"unsplit"`
	Total   int `json:"total"`
}

func (s *Sum) add(use store.Use) {
	s.Turns += use.Turns
	s.Tokens = s.Plus(use.Tokens)
	s.Unfinished += use.Unfinished
	s.Unsplit += use.Unsplit
	s.Total += use.Tokens.Sum() + use.Unsplit
}

// PersonaSum is what one persona has used, its jobs included.
type PersonaSum struct {
	Persona string `json:"persona"`
	Sum
	// Now is the persona's current usage, as the status reports it. It is nil for a persona that is no longer configured.
	Now *control.Usage `json:"now,omitempty"`
}

// JobSum is what the runs of one job have used.
type JobSum struct {
	Persona string `json:"persona"`
	Job     string `json:"job"`
	Sum
}

// DaySum is what was used on one date.
type DaySum struct {
	Day string `json:"day"`
	Sum
}

// Report says who has used what. Personas and jobs are sorted by their totals, the highest first.
type Report struct {
	Zone     string       `json:"zone"`
	Total    Sum          `json:"total"`
	Personas []PersonaSum `json:"personas"`
	Jobs     []JobSum     `json:"jobs"`
	Days     []DaySum     `json:"days"`

	period     Period
	configured []control.Persona
}

// NewReport adds up the uses within a period. If only is not empty, it covers just that persona.
func NewReport(period Period, personas []control.Persona, uses []store.Use, only string) Report {
	isLeftOut := func(name string) bool { return only != "" && name != only }
	report := Report{Zone: zoneName(period.Now), Personas: []PersonaSum{}, Jobs: []JobSum{}, period: period}
	for _, p := range personas {
		if !isLeftOut(p.Name) {
			report.configured = append(report.configured, p)
			report.Personas = append(report.Personas, PersonaSum{Persona: p.Name, Now: &p.Usage})
		}
	}
	dayIndex := map[string]int{}
	for i := range period.Days {
		date := period.Day(i).Format(time.DateOnly)
		dayIndex[date] = i
		report.Days = append(report.Days, DaySum{Day: date})
	}
	for _, use := range uses {
		day, isInPeriod := dayIndex[use.Day]
		if !isInPeriod || isLeftOut(use.Persona) {
			continue
		}
		report.Total.add(use)
		report.Days[day].add(use)
		report.persona(use.Persona).add(use)
		if use.Job != "" {
			report.job(use.Persona, use.Job).add(use)
		}
	}
	slices.SortStableFunc(report.Personas, func(a, b PersonaSum) int { return cmp.Compare(b.Total, a.Total) })
	slices.SortStableFunc(report.Jobs, func(a, b JobSum) int { return cmp.Compare(b.Total, a.Total) })
	return report
}

// persona returns a persona's sum, which it adds if there is none yet.
func (r *Report) persona(name string) *PersonaSum {
	i := slices.IndexFunc(r.Personas, func(sum PersonaSum) bool { return sum.Persona == name })
	if i < 0 {
		i = len(r.Personas)
		r.Personas = append(r.Personas, PersonaSum{Persona: name})
	}
	return &r.Personas[i]
}

// job returns a job's sum, which it adds if there is none yet.
func (r *Report) job(persona, name string) *JobSum {
	i := slices.IndexFunc(r.Jobs, func(sum JobSum) bool { return sum.Persona == persona && sum.Job == name })
	if i < 0 {
		i = len(r.Jobs)
		r.Jobs = append(r.Jobs, JobSum{Persona: persona, Job: name})
	}
	return &r.Jobs[i]
}

// zoneName falls back on the abbreviation for the machine's zone, whose name Go does not know.
func zoneName(now time.Time) string {
	if name := now.Location().String(); name != "Local" {
		return name
	}
	return now.Format("MST")
}
