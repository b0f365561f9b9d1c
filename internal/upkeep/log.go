package upkeep

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

const (
	// copiesShown is how many copies of a record are written at once. A second copy is more often a real event than a flood.
	copiesShown = 2
	// flushInterval is the longest that a repeat goes unreported.
	flushInterval = time.Minute
	// forgetAfter is how long a record must be absent to count as new again.
	forgetAfter = 10 * time.Minute
	maxKinds    = 128
)

// Collapser is a handler that turns repeats of a record into one with the attribute "repeated".
type Collapser struct {
	next  slog.Handler
	scope string // the attributes and groups that next adds
	*tally
}

// tally is shared by a Collapser and those derived from it.
type tally struct {
	mu    sync.Mutex    // guards the rest
	kinds []*recordKind // the least recently seen first
	timer *time.Timer
}

// recordKind counts the copies of one log record.
type recordKind struct {
	key              string
	next             slog.Handler
	last             slog.Record
	seen, suppressed int
}

// CollapseRepeats returns a handler in front of next.
func CollapseRepeats(next slog.Handler) *Collapser { return &Collapser{next: next, tally: &tally{}} }

// Enabled implements slog.Handler.
func (c *Collapser) Enabled(ctx context.Context, level slog.Level) bool {
	return c.next.Enabled(ctx, level)
}

// WithAttrs implements slog.Handler.
func (c *Collapser) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &Collapser{c.next.WithAttrs(attrs), fmt.Sprintf("%s%q", c.scope, attrs), c.tally}
}

// WithGroup implements slog.Handler.
func (c *Collapser) WithGroup(name string) slog.Handler {
	return &Collapser{c.next.WithGroup(name), fmt.Sprintf("%s%q", c.scope, name), c.tally}
}

// Handle implements slog.Handler.
func (c *Collapser) Handle(ctx context.Context, record slog.Record) error {
	key := fmt.Sprintf("%s%s%q%q", c.scope, record.Level, record.Message, slices.Collect(record.Attrs))
	c.mu.Lock()
	defer c.mu.Unlock()
	k := c.touchLocked(key)
	if record.Time.Sub(k.last.Time) > forgetAfter {
		k.seen = 0
	}
	k.next = c.next
	k.last = record.Clone()
	k.seen++
	if k.seen <= copiesShown {
		return c.next.Handle(ctx, record)
	}
	k.suppressed++
	if c.timer == nil {
		c.timer = time.AfterFunc(flushInterval, c.Flush)
	}
	return nil
}

// touchLocked returns the entry for key, and makes it the most recently seen. If the list is full, it reports and drops the
// oldest.
func (t *tally) touchLocked(key string) *recordKind {
	k := &recordKind{key: key}
	if i := slices.IndexFunc(t.kinds, func(k *recordKind) bool { return k.key == key }); i >= 0 {
		k = t.kinds[i]
		t.kinds = slices.Delete(t.kinds, i, i+1)
	} else if len(t.kinds) == maxKinds {
		t.kinds[0].report()
		t.kinds = slices.Delete(t.kinds, 0, 1)
	}
	t.kinds = append(t.kinds, k)
	return k
}

// Flush writes the counts so far, each with the time of its last copy.
func (t *tally) Flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
	for _, k := range t.kinds {
		k.report()
	}
}

func (k *recordKind) report() {
	if k.suppressed > 0 {
		record := k.last.Clone()
		record.AddAttrs(slog.Int("repeated", k.suppressed))
		_ = k.next.Handle(context.Background(), record) // a failure to log cannot be reported anywhere
		k.suppressed = 0
	}
}
