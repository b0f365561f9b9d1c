package heartbeat

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
)

// Turn says what kind of turn an event belongs to.
type Turn struct {
	Init   bool
	Repair Repair // what the turn was asked to do, if it is the heartbeat's
}

// Learn updates the ledger from a hook's event.
func (l *Ledger) Learn(event agent.Event, turn Turn, settings Settings) {
	switch {
	case event.Kind == agent.Opened || event.Kind == agent.Compacted:
		l.Known = false
		l.Due = true
		if event.Kind == agent.Opened && !event.Cleared {
			l.presumeCopies(event.Conversation)
		}
	case event.Kind == agent.Stopped && event.Subagent == "" && event.Crons != nil:
		l.onListed(*event.Crons, event.Conversation, event.At, settings)
		if turn.Init {
			l.followMoves(event.Turn, settings)
		}
	case event.CronOp == agent.CronList:
		l.ListedIn = event.Turn
	case event.CronOp == agent.CronDelete:
		if !l.keepReplaced(event, turn, settings) {
			l.onDeleted(event.Cron.ID, turn.Repair)
		}
	case event.CronOp == agent.CronCreate && !event.Cron.Durable && event.Kind == agent.CallEnded:
		l.onCreated(event, turn, settings)
	case event.CronOp == agent.CronCreate && event.Kind == agent.CallTaken:
		l.onCreateIntercepted(event, turn, settings)
	}
}

// onCreated records a copy that the agent has made.
func (l *Ledger) onCreated(event agent.Event, turn Turn, settings Settings) {
	job := l.register(event, turn, settings)
	job.Copies = append(job.Copies, Copy{
		ID:           event.Cron.ID,
		MadeAt:       event.At,
		Conversation: event.Conversation,
		Present:      true,
		Digest:       agent.Digest(event.Cron.Prompt),
	})
	if job.Unserved.IsZero() {
		job.expectRunAfter(event.At, settings)
	}
	if job.Adopted {
		l.discardCopies(job)
	}
	if len(job.Copies) > 1 {
		l.Due = true
	}
}

// onCreateIntercepted learns from a create that the hook has answered in the agent's place.
func (l *Ledger) onCreateIntercepted(event agent.Event, turn Turn, settings Settings) {
	if event.Cron.ID != "" {
		if l.RepeatedIn != event.Turn {
			l.Repeats = nil
			l.RepeatedIn = event.Turn
		}
		l.Repeats = append(l.Repeats, event.Cron)
		if event.Cron.Durable && l.byKey(event.Cron.Key()) == nil {
			return // the workspace holds it
		}
	}
	job := l.register(event, turn, settings)
	if event.Adopted {
		job.Adopted = true
	}
	if !job.Adopted && job.Absent(event.At) {
		l.Due = true // the hook's list is stale while the watchdog is down
	}
}

// keepReplaced keeps a job that the model made again and then deleted in one turn, and reports whether it did.
// The model meant to be left with the new copy, which the hook refused.
func (l *Ledger) keepReplaced(event agent.Event, turn Turn, settings Settings) bool {
	i := slices.IndexFunc(l.Repeats, func(c agent.Cron) bool { return c.ID == event.Cron.ID })
	if i < 0 || l.RepeatedIn != event.Turn {
		return false
	}
	event.Cron = l.Repeats[i]
	l.Repeats = slices.Delete(l.Repeats, i, i+1)
	job := l.register(event, turn, settings)
	job.Copies = slices.DeleteFunc(job.Copies, func(c Copy) bool { return c.ID == event.Cron.ID })
	l.Due = true
	return true
}

// presumeCopies assumes that a resumed conversation holds exactly the copies that were made in it.
// Its first stop lists them, but the harness registers its jobs before then.
func (l *Ledger) presumeCopies(conversation string) {
	for _, job := range l.Jobs {
		for i := range job.Copies {
			job.Copies[i].Present = job.Copies[i].Conversation == conversation
		}
	}
}

// register finds or adds the job that the model has asked for.
func (l *Ledger) register(event agent.Event, turn Turn, settings Settings) *Job {
	key := event.Cron.Key()
	l.Gone = slices.DeleteFunc(l.Gone, func(gone string) bool { return gone == key })
	job := l.byKey(key)
	if job == nil {
		// The model may reword a prompt. If it was asked to make a job again, a new job with the same schedule is that job.
		job = l.find(func(j Job) bool {
			return j.Cron.SameTime(event.Cron) && !j.fresh(event.At) && slices.Contains(turn.Repair.Create, j.Cron)
		})
	}
	if job == nil && turn.Init {
		// Likewise, a job from the init prompt replaces one with the same schedule from an earlier init prompt,
		// unless the model has seen that one listed.
		old := l.find(func(j Job) bool {
			seen := l.ListedIn == event.Turn && (j.Adopted || !j.Absent(event.At))
			return j.Cron.SameTime(event.Cron) && !j.Declared && j.InitTurn != "" && j.InitTurn != event.Turn && !seen
		})
		if old != nil {
			l.discardCopies(old)
			old.Cron.Prompt = event.Cron.Prompt
			job = old
		}
	}
	if job == nil {
		job = l.add(event.Cron, event.At, settings)
	}
	if turn.Init {
		job.NewInHarness = job.NewInHarness || job.InitTurn == ""
		job.InitTurn = event.Turn
	}
	return job
}

func (l *Ledger) add(reported agent.Cron, now time.Time, settings Settings) *Job {
	reported.ID = ""
	reported.Durable = false
	// A job that has moved or been reworded still answers to its first automatic name.
	job := Job{Name: cron.FreeName(reported.Name(), l.isNamed), Cron: reported}
	if parsed, err := cron.Parse(reported.Schedule, settings.Timezone); err == nil && !reported.Recurring {
		job.At = parsed.Next(now)
	}
	l.Jobs = append(l.Jobs, job)
	l.nameJobs(settings)
	return &l.Jobs[len(l.Jobs)-1]
}

func (j Job) has(id string) bool {
	return slices.ContainsFunc(j.Copies, func(c Copy) bool { return c.ID == id })
}

// onDeleted ends a learned job whose last copy was deleted, unless the heartbeat asked for that. A declared job is made again.
func (l *Ledger) onDeleted(id string, repair Repair) {
	l.Unwanted = slices.DeleteFunc(l.Unwanted, func(unwanted string) bool { return unwanted == id })
	job := l.find(func(j Job) bool { return j.has(id) || j.Adopted && j.answersTo(id) })
	if job == nil || job.Adjusted {
		return
	}
	job.Copies = slices.DeleteFunc(job.Copies, func(c Copy) bool { return c.ID == id })
	_, present := job.current()
	if job.Declared {
		l.Due = true
	} else if !present && !slices.Contains(repair.Delete, id) {
		l.Remove(job.Name)
	}
}

// onListed applies a stop hook's list of all the session's jobs.
func (l *Ledger) onListed(crons []agent.Cron, conversation string, now time.Time, settings Settings) {
	listed := func(id string) bool { return slices.ContainsFunc(crons, func(c agent.Cron) bool { return c.ID == id }) }
	l.Known = true
	l.Unwanted = slices.DeleteFunc(l.Unwanted, func(id string) bool { return !listed(id) })
	for i := range l.Jobs {
		job := &l.Jobs[i]
		for c := range job.Copies {
			present := listed(job.Copies[c].ID)
			if present != job.Copies[c].Present {
				job.Copies[c].Present = present
				l.Due = true
			}
		}
		job.Copies = slices.DeleteFunc(job.Copies, func(c Copy) bool { return !c.Present && now.Sub(c.MadeAt) > Lifetime })
	}
	for _, reported := range crons {
		known := slices.Contains(l.Unwanted, reported.ID) || l.find(func(j Job) bool { return j.has(reported.ID) }) != nil
		if !known {
			l.addUnknownCopy(reported, conversation, now, settings)
		}
	}
}

// addUnknownCopy records a copy that was not seen being made. It is to be deleted if its job has ended or is adopted.
func (l *Ledger) addUnknownCopy(reported agent.Cron, conversation string, now time.Time, settings Settings) {
	l.Due = true
	job := l.byKey(reported.Key())
	ended := job == nil && slices.Contains(l.Gone, reported.Key())
	adopted := job != nil && job.Adopted
	if ended || adopted {
		l.Unwanted = append(l.Unwanted, reported.ID)
		return
	}
	if job == nil {
		job = l.add(reported, now, settings)
	}
	job.Copies = append(job.Copies, Copy{ID: reported.ID, Conversation: conversation, Present: true})
}
