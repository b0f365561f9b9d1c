package heartbeat

import (
	"slices"
	"time"

	"pantheon/internal/agent"
)

// Repair is what the model is asked to do.
type Repair struct {
	Create []agent.Cron `json:"create,omitempty"`
	Delete []string     `json:"delete,omitempty"`
}

// IsZero reports whether there is nothing to do.
func (r Repair) IsZero() bool { return len(r.Create)+len(r.Delete) == 0 }

// Needed returns the jobs to create and the copies to delete, so that the session holds what it should.
func (l *Ledger) Needed(now time.Time) Repair {
	repair := Repair{Delete: slices.Clone(l.Unwanted)}
	for _, j := range l.Jobs {
		if j.Adopted {
			continue
		}
		keep, _ := j.current()
		if !j.fresh(now) {
			repair.Create = append(repair.Create, j.Cron)
			keep = Copy{}
		}
		for _, c := range j.Copies {
			if c.Present && c.ID != keep.ID {
				repair.Delete = append(repair.Delete, c.ID)
			}
		}
	}
	return repair
}

// Check ends a due check if the jobs are in order or the tries are used up. It reports whether a repair prompt is still needed.
// Call it between turns, so that it judges the last try by its result.
func (l *Ledger) Check(now time.Time) bool {
	if !l.Known {
		return false
	}
	inOrder := l.Needed(now).IsZero()
	if inOrder {
		l.Failed = false
	}
	if l.Due && (inOrder || l.Tries >= maxTries) {
		l.Due = false
		l.Tries = 0
		l.Failed = !inOrder
		l.CheckedAt = now.Round(0)
	}
	return l.Due
}

// Try counts one repair prompt against maxTries, and returns what that prompt asks for.
func (l *Ledger) Try(now time.Time) Repair {
	l.Tries++
	return l.Needed(now)
}
