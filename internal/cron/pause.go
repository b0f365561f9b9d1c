package cron

import (
	"fmt"
	"strings"
	"time"
)

// Pauser says who has paused a job.
type Pauser string

// The pausers. A pause in the configuration is a person's.
const (
	ByPerson  Pauser = "person"
	ByPersona Pauser = "persona"
)

// Pause keeps a job's due times from running. The zero value is no pause.
type Pause struct {
	By Pauser `json:"by"`
	// Until is zero for a pause that lasts until the job is resumed.
	Until time.Time `json:"until,omitzero"`
}

// Covers reports whether the pause holds at a time.
func (p Pause) Covers(at time.Time) bool {
	return p.By != "" && (p.Until.IsZero() || at.Before(p.Until))
}

// EndedAt returns the pause as it is after a resume. It still covers the earlier due times, so that
// those which the scheduler has yet to see, as for a stopped persona, do not run.
func (p Pause) EndedAt(now time.Time) Pause {
	if p.Covers(now) {
		p.Until = now.Round(0)
	}
	return p
}

// NextRun returns the first due time that no pause covers. It is zero if there is none.
func (e Entry) NextRun() time.Time {
	switch {
	case e.Due.IsZero() || !e.Pause.Covers(e.Due):
		return e.Due
	case e.Once() || e.Pause.Until.IsZero():
		return time.Time{}
	}
	round, _ := e.Round(e.Due, e.Pause.Until.Add(-time.Nanosecond)) // an unreadable schedule has no next run
	return round.Next
}

// ParseUntil reads the end of a pause: a duration, a date, which means the start of that day, or what ParseTime reads.
func ParseUntil(text, zone string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if wait, err := ParseDuration(text); err == nil {
		return now.Add(wait).Round(time.Second), nil
	}
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		text += " 00:00"
	}
	until, err := ParseTime(text, zone, now)
	if err != nil && until.IsZero() {
		err = fmt.Errorf(`%q is no end for a pause: write "2030-03-04", "2030-03-04 09:00", "09:00" or "3d"`, text)
	}
	return until, err
}
