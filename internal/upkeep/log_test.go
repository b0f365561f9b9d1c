package upkeep

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAlternatingRepeatsBecomeCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		handler := CollapseRepeats(slog.NewTextHandler(&out, nil))
		log := slog.New(handler)
		written := func() string {
			handler.mu.Lock()
			defer handler.mu.Unlock()
			defer out.Reset()
			return out.String()
		}
		for range 100 {
			log.With("persona", "pm").Warn("failed", "error", errors.New("a"))
			log.With("persona", "ops").Warn("failed", "error", errors.New("a"))
			log.With("persona", "pm").Warn("failed", "error", errors.New("b"))
		}
		assert.Equal(t, 3*copiesShown, strings.Count(written(), "\n"))
		time.Sleep(forgetAfter + time.Second) // on the bubble's clock
		counts := written()
		assert.Equal(t, 3, strings.Count(counts, "repeated=98\n"))
		assert.Contains(t, counts, "persona=ops error=a repeated=98")
		log.With("persona", "ops").Warn("failed", "error", errors.New("a"))
		assert.Contains(t, written(), "persona=ops error=a\n")
	})
}

func TestMemoryIsBoundedAndNoCountIsLost(t *testing.T) {
	var out strings.Builder
	handler := CollapseRepeats(slog.NewTextHandler(&out, nil))
	log := slog.New(handler)
	for i := range 3 * maxKinds {
		for range copiesShown + 1 {
			log.Info("one of many", "n", i)
		}
	}
	assert.Len(t, handler.kinds, maxKinds)
	handler.Flush()
	assert.Equal(t, 3*maxKinds, strings.Count(out.String(), "repeated=1\n"))
}
