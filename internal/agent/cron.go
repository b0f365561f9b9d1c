package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"pantheon/internal/cron"
)

const cronNamePrefix = "cron-"

// NoJobsInFreshRun is the refusal for a model that asks for a recurring job during a run with a fresh conversation. The
// model reads the harness at each such run, and every rewording of a job's prompt would add another job.
const NoJobsInFreshRun = "your recurring jobs are scheduled already, and this run can add none. That is no failure, so go on without it"

// Cron is a job in the agent's own scheduler.
type Cron struct {
	ID        string `json:"id,omitempty"`
	Schedule  string `json:"schedule,omitempty"`
	Prompt    string `json:"prompt,omitempty"`
	Recurring bool   `json:"recurring,omitempty"`
	// Durable is true if the job belongs to the workspace, not to a session.
	Durable bool `json:"durable,omitempty"`
}

// CronOp is what a tool call does to the agent's scheduler.
type CronOp string

// The operations.
const (
	CronCreate CronOp = "create"
	CronDelete CronOp = "delete"
	CronList   CronOp = "list"
)

// Registered is a job that exists, in the session or, if Adopted, in the watchdog.
type Registered struct {
	Cron    Cron     `json:"cron"`
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	Adopted bool     `json:"adopted,omitempty"`
	// Adjusted is true if a command has paused or edited it. Cron is then still as the session gave it.
	Adjusted bool `json:"adjusted,omitempty"`
}

// DurableCron is a job that is kept in the workspace.
type DurableCron struct {
	Cron
	MadeAt time.Time
}

// Digest returns a short hash of a text. Texts that differ only in their spacing have the same digest.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(text), " ")))
	return hex.EncodeToString(sum[:12])
}

// times describes when the job runs, in one spelling where the schedule has a plain form.
func (c Cron) times() string {
	parsed, err := cron.Parse(c.Schedule, "UTC")
	if plain, ok := parsed.Plain(); err == nil && ok {
		return fmt.Sprint(plain, " ", c.Recurring)
	}
	return fmt.Sprint(c.Schedule, " ", c.Recurring)
}

// SameTime reports whether both jobs run at the same times, however their schedules are written.
func (c Cron) SameTime(other Cron) bool { return c.times() == other.times() }

// Key is the same for two registrations of one job.
func (c Cron) Key() string { return Digest(c.times() + " " + c.Prompt) }

// Name returns the automatic name for a job that the model has made.
func (c Cron) Name() string { return cronNamePrefix + c.Key()[:6] }

// IsCronName reports whether a name is one that Name returns.
func IsCronName(name string) bool { return strings.HasPrefix(name, cronNamePrefix) }
