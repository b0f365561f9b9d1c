package supervisor

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/store"
)

const (
	// transcriptLag is how long after its last sign of life an agent may still be writing its transcript.
	transcriptLag = 5 * time.Second
	// leftTranscriptLag is how long a conversation that has been left is still counted. A subagent may be writing to it.
	leftTranscriptLag = 5 * time.Minute
)

// usageCount is the last count of a persona's usage.
type usageCount struct {
	mu    sync.Mutex // guards the rest
	usage control.Usage
	at    time.Time
	// sizes has the length at which each file of a watched conversation was counted, so that only files that grow are opened.
	sizes map[string]map[string]int64
}

// isCurrent reports whether the count was made today, and after the idle agent had written everything.
func (c *usageCount) isCurrent(idleSince, now time.Time) bool {
	isToday := c.at.Format(time.DateOnly) == now.Format(time.DateOnly)
	return isToday && !idleSince.IsZero() && c.at.Sub(idleSince) > transcriptLag
}

// CountUsage counts what is new in every persona's transcripts.
func (s *Supervisor) CountUsage(ctx context.Context) {
	for _, l := range s.allLoops() {
		_, _ = s.count(ctx, l) // the next count reads from the same cursors
	}
}

// Usage counts what is new in a persona's transcripts, and returns its usage. With an error, the figures are the last known ones.
func (s *Supervisor) Usage(ctx context.Context, name string) (control.Usage, error) {
	l := s.loopOf(name)
	usage, err := s.count(ctx, l)
	usage.Subscription = control.SubscriptionOf(s.Windows(name), l.published.Load().whyNoWindows(), s.Now())
	return usage, err
}

// count brings a persona's usage up to date. It runs outside the loop's goroutine, because reading a long transcript takes a while.
func (s *Supervisor) count(ctx context.Context, l *loop) (control.Usage, error) {
	last := &l.usage
	last.mu.Lock()
	defer last.mu.Unlock()
	published := l.published.Load()
	now := s.Now().In(s.Config().Location)
	if last.isCurrent(published.idleSince, now) {
		return last.usage, nil
	}
	countErr := s.countWatched(ctx, l, published)
	cursor, cursorErr := s.Store.TranscriptCursor(ctx, published.transcript)
	last.usage.SetContext(published.contextSize, cursor.Context)
	turns, tokens, todayErr := s.Store.Today(ctx, l.name, now)
	if err := errors.Join(countErr, cursorErr, todayErr); err != nil {
		return last.usage, err
	}
	last.usage.Turns = turns
	last.usage.Tokens = tokens
	last.at = now
	return last.usage, nil
}

// countWatched counts the persona's present conversation, and those that it has left lately.
func (s *Supervisor) countWatched(ctx context.Context, l *loop, published *report) error {
	if published.kind == nil {
		return nil
	}
	conversations, err := s.Store.WatchedTranscripts(ctx, l.name)
	if err != nil {
		return err
	}
	sizes := map[string]map[string]int64{}
	for _, watched := range conversations {
		var hasGrown bool
		sizes[watched.Path], hasGrown, err = s.countConversation(ctx, l, published.kind, watched.Path)
		if err != nil {
			return err
		}
		if watched.Path == published.transcript {
			continue
		}
		if watched.LeftAt.IsZero() || hasGrown {
			err = s.Store.LeaveTranscript(ctx, s.Now(), l.name, watched.Path)
		} else if s.Now().Sub(watched.LeftAt) > leftTranscriptLag {
			err = s.Store.UnwatchTranscript(ctx, l.name, watched)
		}
		if err != nil {
			return err
		}
	}
	l.usage.sizes = sizes
	return nil
}

// countConversation counts a conversation's own file and those of its subagents, and returns their sizes.
func (s *Supervisor) countConversation(ctx context.Context, l *loop, kind agent.Agent, transcript string) (map[string]int64, bool, error) {
	sizes := map[string]int64{}
	hasGrown := false
	for _, path := range kind.Transcripts(transcript) {
		info, err := os.Stat(path)
		if err != nil {
			continue // the agent writes the file only with the first prompt
		}
		sizes[path] = info.Size()
		if info.Size() == l.usage.sizes[transcript][path] {
			continue
		}
		hasGrown = true
		if err := s.countFile(ctx, l.name, kind, path); err != nil {
			return nil, false, err
		}
	}
	return sizes, hasGrown, nil
}

func (s *Supervisor) countFile(ctx context.Context, name string, kind agent.Agent, path string) error {
	cursor, err := s.Store.TranscriptCursor(ctx, path)
	if err != nil {
		return err
	}
	replies, next := kind.Usage(path, cursor.Bookmark)
	if len(replies) == 0 {
		return nil
	}
	latest := replies[len(replies)-1]
	cursor = store.TranscriptCursor{Bookmark: next, Context: agent.ContextSize{Tokens: latest.Tokens.Sum(), Window: latest.Window}}
	return s.Store.Count(ctx, s.Now(), name, path, cursor, replies)
}
