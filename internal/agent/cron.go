package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"pantheon/internal/cron"
)

// Cron is a job in the agent's own scheduler.
type Cron struct {
	ID        string `json:"id,omitempty"`
	Schedule  string `json:"schedule,omitempty"`
	Prompt    string `json:"prompt,omitempty"`
	Recurring bool   `json:"recurring,omitempty"`
	// Durable marks one that belongs to the workspace, not to a session.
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
	Cron    Cron   `json:"cron"`
	Name    string `json:"name"`
	Adopted bool   `json:"adopted,omitempty"`
}

// DurableCron is a job that is kept in the workspace.
type DurableCron struct {
	Cron
	MadeAt time.Time
}

// Digest stands for a text, whatever its spacing.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(text), " ")))
	return hex.EncodeToString(sum[:12])
}

func (c Cron) times() string {
	parsed, err := cron.Parse(c.Schedule, "UTC")
	if plain, ok := parsed.Plain(); err == nil && ok {
		return fmt.Sprint(plain, " ", c.Recurring)
	}
	return fmt.Sprint(c.Schedule, " ", c.Recurring)
}

// SameTime reports whether both run at the same times, however those are written.
func (c Cron) SameTime(other Cron) bool { return c.times() == other.times() }

// Key is the same for two registrations of one job.
func (c Cron) Key() string { return Digest(c.times() + " " + c.Prompt) }

// Name is what a job that the model made is called.
func (c Cron) Name() string { return "cron-" + c.Key()[:6] }
