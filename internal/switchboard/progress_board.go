package switchboard

import (
	"context"
	"slices"
	"sync"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/progress"
)

// Turns lets the switchboard follow and stop the personas' work. No text that it returns holds a secret.
type Turns interface {
	// Activity returns what a persona is doing. It is cheap enough to call after each commit.
	Activity(persona string) persona.Activity
	// Remark returns the model's latest remark, if the open turn serves that message. It reads a file.
	Remark(persona string, served message.ID) string
	// StopTurn ends the open turn if it serves that message, and reports whether it did.
	StopTurn(ctx context.Context, persona string, served message.ID, reason string) (bool, error)
}

// progressKey names what a progress message shows: a message's own turn, or the work after its answer.
type progressKey struct {
	message     message.ID
	afterAnswer bool
}

// progressBoard decides when each progress message begins and ends. It calls no chat service: each message has a
// goroutine of its own for that, so a slow call holds up nothing else.
type progressBoard struct {
	sb   *Switchboard
	wake wakeup
	// dueAt is when each piece of work that is under way gets its progress message. Only run's goroutine uses it.
	dueAt map[progressKey]time.Time
	// surveys is for run's goroutine too.
	surveys pace

	mu     sync.Mutex // guards the rest
	posts  []*progressPost
	closed bool // the watchdog is ending with all its personas
}

// run keeps the progress messages in step with the personas' work until ctx ends. While there is no work, it sleeps
// until a commit.
func (b *progressBoard) run(ctx context.Context) {
	timing := b.sb.Timing
	left, err := b.sb.Store.ProgressPosts(ctx)
	for err != nil && pause(ctx, timing.MaxBackoff) { // Run warns of a store that fails
		left, err = b.sb.Store.ProgressPosts(ctx)
	}
	b.mu.Lock()
	for _, record := range left {
		b.startLocked(ctx, newProgressPost(b.sb, record))
	}
	b.mu.Unlock()

	for ctx.Err() == nil {
		pause(ctx, time.Until(b.surveys.next))
		works, err := b.survey(ctx)
		if err != nil {
			pause(ctx, timing.MaxBackoff)
			continue
		}
		wait, showsAny := b.update(ctx, works)
		switch {
		case showsAny:
			b.wake.await(ctx, wait) // a commit may store the answer, which must end its progress message at once
		case len(works) > 0:
			pause(ctx, wait)
		default:
			select {
			case <-b.wake:
				pause(ctx, timing.ProgressEvery) // no progress message is due this soon, and a short turn then costs no survey
			case <-ctx.Done():
			}
		}
	}
}

// survey returns the work that may have a progress message.
func (b *progressBoard) survey(ctx context.Context) (map[progressKey]progress.Work, error) {
	open, err := b.sb.Store.OpenMessages(ctx)
	if err != nil {
		return nil, err
	}
	b.surveys.noteRead(len(open))
	// The store is read first. A persona publishes its activity when it commits, so that is at least as new.
	scene := progress.Scene{Open: open, Activities: map[string]persona.Activity{}}
	for _, p := range b.sb.config.Load().Personas {
		if p.Progress {
			scene.Activities[p.Name] = b.sb.Turns.Activity(p.Name)
		}
	}
	served, err := b.sb.Store.ServedMessages(ctx, scene.Served())
	works := map[progressKey]progress.Work{}
	for _, m := range served {
		_, isFollowed := scene.Activities[m.Persona]
		if work := scene.WorkFor(m); isFollowed && work.Shows(time.Now()) {
			works[progressKey{m.ID, work.IsAfterAnswer()}] = work
		}
	}
	return works, err
}

// update gives each progress message the current state of its work, ends those whose work is over, and begins those that
// are due. It returns how long the next update can wait, and whether any progress message is shown.
func (b *progressBoard) update(ctx context.Context, works map[progressKey]progress.Work) (wait time.Duration, showsAny bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ctx.Err() != nil {
		return 0, false // the goroutines of the progress messages are ending, although the messages stay for the next watchdog
	}
	shown := map[progressKey]bool{}
	for _, post := range b.posts {
		if work, goesOn := works[post.key]; goesOn && !post.hasEnded() && !shown[post.key] {
			post.follow(work)
			shown[post.key] = true
		} else {
			post.end()
		}
	}
	wait = b.sb.Timing.ProgressEvery
	b.schedule(works)
	for key, work := range works {
		if shown[key] || !work.MayBegin() || b.closed {
			continue
		}
		if rest := time.Until(b.dueAt[key]); rest > 0 {
			wait = min(wait, rest)
			continue
		}
		post := newProgressPost(b.sb, recordFor(work))
		post.follow(work)
		b.startLocked(ctx, post)
		shown[key] = true
	}
	return wait, len(shown) > 0
}

// schedule sets dueAt. Work after an answer counts from when it is first seen, so that a short later turn shows nothing.
func (b *progressBoard) schedule(works map[progressKey]progress.Work) {
	next := map[progressKey]time.Time{}
	for key, work := range works {
		known, isKnown := b.dueAt[key]
		switch {
		case isKnown:
			next[key] = known
		case key.afterAnswer:
			next[key] = time.Now().Add(b.sb.Timing.ProgressAfter)
		default:
			next[key] = work.StartedAt.Add(b.sb.Timing.ProgressAfter)
		}
	}
	b.dueAt = next
}

func recordFor(work progress.Work) store.ProgressPost {
	return store.ProgressPost{
		Persona:     work.Persona,
		Message:     work.ID,
		AfterAnswer: work.IsAfterAnswer(),
		Progress:    chat.Progress{ID: string(message.NewID()), Place: work.Origin.Place(), ReplyTo: work.ChatID, Made: time.Now()},
	}
}

func (b *progressBoard) startLocked(ctx context.Context, post *progressPost) {
	b.posts = append(b.posts, post)
	b.sb.running.Go(func() {
		post.run(ctx)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.posts = slices.DeleteFunc(b.posts, func(other *progressPost) bool { return other == post })
	})
}

// close ends every progress message, and lets no other begin.
func (b *progressBoard) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	for _, post := range b.posts {
		post.end()
	}
}
