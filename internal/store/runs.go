package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/cron"
	"pantheon/internal/message"
)

// RunKind says what started a run.
type RunKind string

// The kinds of run.
const (
	Scheduled RunKind = "scheduled"
	Late      RunKind = "late"
	Manual    RunKind = "manual"
	InSession RunKind = "session"
)

// Skipped is the outcome of a run that was left out on purpose. The others are a message's states.
const Skipped message.State = "skipped"

// WhenResult says why a job's when command let no run start. It is empty otherwise.
type WhenResult string

// The results.
const (
	WhenSaidNo WhenResult = "no"
	WhenFailed WhenResult = "failed"
)

// Run is one due time of a job, and what became of it.
type Run struct {
	Persona string        `json:"persona"`
	Name    string        `json:"name"`
	Kind    RunKind       `json:"kind"`
	Due     time.Time     `json:"due"`
	Started time.Time     `json:"started,omitzero"`
	Ended   time.Time     `json:"ended,omitzero"`
	Outcome message.State `json:"outcome"`
	Reason  string        `json:"reason"`
	Reply   string        `json:"reply"`
	Message message.ID    `json:"message,omitempty"`
	When    WhenResult    `json:"-"`
	// Prompt is the text to queue, for a run that has no Outcome yet. Quoted is untrusted data that goes with it.
	Prompt string `json:"-"`
	Quoted string `json:"-"`
}

const selectRuns = `SELECT r.persona, r.name, r.kind, r.due,
	coalesce(m.started_at, 0), coalesce(m.ended_at, 0),
	coalesce(m.state, r.outcome) AS result, coalesce(m.reason, r.reason), coalesce(m.reply, ''), r.message
	FROM runs r LEFT JOIN messages m ON m.id = r.message `

func runFields(r *Run) []any {
	return []any{&r.Persona, &r.Name, &r.Kind, millis{&r.Due}, millis{&r.Started}, millis{&r.Ended}, &r.Outcome, &r.Reason, &r.Reply, &r.Message}
}

// Advance records a job's runs, queues their message and moves the job on from last to
// next, all or nothing. It does nothing if the job has changed since it was read.
func (s *Store) Advance(ctx context.Context, now time.Time, job cron.Entry, runs []Run, last, next time.Time) error {
	return s.transact(ctx, now, func(t *tx) {
		var unchanged bool
		unchanged, t.err = isCurrent(t.ctx, t.sql, job)
		if !unchanged {
			return
		}
		if next.IsZero() {
			t.exec("DELETE FROM jobs WHERE persona = ? AND name = ?", job.Persona, keyOf(job))
		} else {
			t.exec("UPDATE jobs SET next_due = ?, last_due = ? WHERE persona = ? AND name = ?", next.UnixMilli(), last.UnixMilli(), job.Persona, keyOf(job))
		}
		for _, run := range runs {
			t.addRun(job.Persona, job.Job, run)
		}
	})
}

// AddRun records a run outside the job's schedule.
func (s *Store) AddRun(ctx context.Context, persona string, job cron.Job, run Run) error {
	return s.transact(ctx, run.Due, func(t *tx) { t.addRun(persona, job, run) })
}

func (t *tx) addRun(persona string, job cron.Job, run Run) {
	added := t.exec(`INSERT OR IGNORE INTO runs (persona, name, due, kind, message, outcome, reason, when_result, model, urgent)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		persona, job.Name, run.Due.UnixMilli(), run.Kind, run.Message, run.Outcome, run.Reason, run.When, job.Model, job.Urgent)
	t.change.Ran = withName(t.change.Ran, persona)
	if added && run.Message != "" {
		scope := message.OwnerScope
		if job.Private {
			scope = message.PrivateScope(job.ReportTo)
		}
		thread := ""
		if job.Fresh {
			thread = message.RunThread(run.Message)
		}
		t.add(message.Message{
			ID:     run.Message,
			To:     persona,
			From:   message.Sender{Role: message.Job, Name: job.Name},
			SentAt: run.Due,
			Scope:  scope,
			Thread: thread,
			Origin: message.Origin{Route: message.ToReport, Address: job.ReportTo},
			Note:   string(run.Kind) + " run",
			Cause:  message.Cause{Serves: run.Message, Chain: run.Message},
			Text:   cron.MessageText(run.Prompt),
			Quoted: run.Quoted,
		})
	}
	if added && run.Outcome == message.Failed {
		t.reportFailure(persona, job, run)
	}
	if added && job.Once() && !job.Missed && run.Kind != Manual {
		t.markOneShotDone(persona, job, run.Due)
	}
}

// reportFailure queues the report of a run that failed before it had a message. It follows the same rules as the report
// of a failed message. The run must be recorded already.
func (t *tx) reportFailure(persona string, job cron.Job, run Run) {
	latest, err := results(t.ctx, t.sql, persona, job.Name, 2) // this run, and the one before it
	t.err = cmp.Or(t.err, err)
	to := message.Audience{
		Origin:        message.Origin{Route: message.ToReport, Address: job.ReportTo},
		From:          message.Sender{Role: message.Job, Name: job.Name},
		LastRunFailed: len(latest) == 2 && latest[1].Outcome == message.Failed,
	}
	if text := to.ChatText(message.Outcome{State: run.Outcome, Reason: run.Reason}); text != "" {
		t.enqueuePost(OutboundPost{Kind: Report, Persona: persona, Post: chat.Post{Place: to.Origin.Place(), Text: text}})
	}
}

// WaitingRuns returns a job's runs that are queued, or are being tried again.
func (s *Store) WaitingRuns(ctx context.Context, persona string, job cron.Job) ([]Run, error) {
	return collect(ctx, s.db, runFields, selectRuns+`WHERE r.message != '' AND r.message IN (SELECT id FROM messages WHERE persona = ?
		AND (state = 'queued' OR state = 'started' AND retry) AND sender_role = ? AND sender_name IN (SELECT value FROM json_each(?)))`,
		persona, message.Job, nameList(job.Names()))
}

// LastEntry returns the latest entry in a job's history. It is the zero Run if there is none.
func (s *Store) LastEntry(ctx context.Context, persona string, job cron.Job) (Run, error) {
	return s.lastRunWhere(ctx, persona, job, "TRUE")
}

// LastResult returns a job's latest run that was not skipped. It is the zero Run if there is none.
func (s *Store) LastResult(ctx context.Context, persona string, job cron.Job) (Run, error) {
	return s.lastRunWhere(ctx, persona, job, "r.outcome != 'skipped'")
}

// LastInSession returns the latest run of a job that the session has fired. It is the zero Run if there is none.
func (s *Store) LastInSession(ctx context.Context, persona string, job cron.Job) (Run, error) {
	return s.lastRunWhere(ctx, persona, job, "r.kind = 'session'")
}

// lastRunWhere returns a job's latest run that meets an SQL condition. It queries one of the job's names at a time, so
// that the index provides the order.
func (s *Store) lastRunWhere(ctx context.Context, persona string, job cron.Job, condition string) (Run, error) {
	for _, name := range job.Names() {
		runs, err := collect(ctx, s.db, runFields, selectRuns+"WHERE r.persona = ? AND r.name = ? AND "+condition+" ORDER BY r.seq DESC LIMIT 1", persona, name)
		if err != nil || len(runs) > 0 {
			return cmp.Or(runs...), err
		}
	}
	return Run{}, nil
}

// Runs returns the last limit runs, or all if limit is 0, oldest first. An empty persona or name matches any.
func (s *Store) Runs(ctx context.Context, persona, name string, limit int) ([]Run, error) {
	names, err := s.namesOf(ctx, persona, name)
	if err != nil {
		return nil, err
	}
	runs, err := collect(ctx, s.db, runFields, selectRuns+`WHERE ?1 IN ('', r.persona) AND (?2 = '' OR r.name IN (SELECT value FROM json_each(?3)))
		ORDER BY r.seq DESC LIMIT ?4`, persona, name, nameList(names), cmp.Or(limit, -1))
	slices.Reverse(runs)
	return runs, err
}

// Results returns a job's last runs that were answered or failed, newest first. It leaves out the failures of a `when`
// command that has since exited with "no", which shows that the command works again. Other failures stay.
func (s *Store) Results(ctx context.Context, persona, name string, limit int) ([]Run, error) {
	return results(ctx, s.db, persona, name, limit)
}

func results(ctx context.Context, from querier, persona, name string, limit int) ([]Run, error) {
	return collect(ctx, from, runFields, selectRuns+`WHERE r.persona = ?1 AND r.name = ?2 AND r.outcome != 'skipped' AND result IN ('answered', 'failed')
		AND (r.when_result != ?3 OR r.seq > (SELECT coalesce(max(seq), 0) FROM runs WHERE persona = ?1 AND name = ?2 AND when_result = ?4))
		ORDER BY r.seq DESC LIMIT ?5`, persona, name, WhenFailed, WhenSaidNo, limit)
}

// RunsDue returns the runs that were due between two times, oldest first.
func (s *Store) RunsDue(ctx context.Context, from, to time.Time) ([]Run, error) {
	return collect(ctx, s.db, runFields, selectRuns+"WHERE r.due > ? AND r.due < ? ORDER BY r.seq", from.UnixMilli(), to.UnixMilli())
}
