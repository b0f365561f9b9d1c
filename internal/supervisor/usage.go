package supervisor

import (
	"cmp"
	"context"
	"sync"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/store"
)

// transcriptLag is how long after its last sign of life an agent may still be writing its transcript.
const transcriptLag = 5 * time.Second

// usageCount is the last count of a persona's usage.
type usageCount struct {
	mu         sync.Mutex // guards the rest
	transcript string
	usage      control.Usage
	at         time.Time
}

// isCurrent reports whether the count was made today, and after the idle agent had written everything.
func (c *usageCount) isCurrent(idleSince, now time.Time) bool {
	isToday := c.at.Format(time.DateOnly) == now.Format(time.DateOnly)
	return isToday && !idleSince.IsZero() && c.at.Sub(idleSince) > transcriptLag
}

// CountUsage counts what is new in every persona's transcripts.
func (s *Supervisor) CountUsage(ctx context.Context) {
	for _, l := range s.allLoops() {
		_, _ = s.Usage(ctx, l.name) // the next count reads from the same cursor
	}
}

// Usage counts what is new in a persona's transcripts, and returns today's usage.
// It runs outside the loop, because a long transcript takes a while.
func (s *Supervisor) Usage(ctx context.Context, name string) (control.Usage, error) {
	l := s.loopOf(name)
	last := &l.usage
	last.mu.Lock()
	defer last.mu.Unlock()
	published := l.published.Load()
	now := s.Now().In(s.Config().Location)
	if last.isCurrent(published.idleSince, now) {
		return last.usage, nil
	}
	var usage control.Usage
	if last.transcript != published.transcript {
		// The last replies of a conversation that has just been left are counted too.
		if _, err := s.countTranscript(ctx, name, published.kind, last.transcript); err != nil {
			return usage, err
		}
	}
	latest, err := s.countTranscript(ctx, name, published.kind, published.transcript)
	if err != nil {
		return usage, err
	}
	last.transcript = published.transcript
	// A transcript does not give the window, so the adapter's guess is used only until the mod has told.
	size := cmp.Or(published.contextSize, agent.ContextSize{Tokens: latest.Last.Tokens, Window: latest.Last.Window})
	usage.ContextTokens = size.Tokens
	usage.ContextPercent = 100 * size.Tokens / max(size.Window, 1)
	if usage.Turns, usage.Tokens, err = s.Store.Today(ctx, name, now); err != nil {
		return usage, err
	}
	last.usage = usage
	last.at = now
	return usage, nil
}

// countTranscript counts a conversation's file and those of its subagents. It returns the cursor of the conversation's own file.
func (s *Supervisor) countTranscript(ctx context.Context, name string, kind agent.Agent, transcript string) (store.TranscriptCursor, error) {
	var own store.TranscriptCursor
	if transcript == "" || kind == nil {
		return own, nil
	}
	for i, path := range kind.Transcripts(transcript) {
		cursor, err := s.Store.TranscriptCursor(ctx, path)
		if err != nil {
			return own, err
		}
		if replies, next := kind.Usage(path, cursor.Bookmark); len(replies) > 0 {
			cursor = store.TranscriptCursor{Bookmark: next, Last: replies[len(replies)-1]}
			if err := s.Store.Count(ctx, name, path, cursor, replies, s.Config().Location); err != nil {
				return own, err
			}
		}
		if i == 0 {
			own = cursor
		}
	}
	return own, nil
}
