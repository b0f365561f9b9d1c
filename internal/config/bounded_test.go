package config_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/config"
)

func TestABlockedReadCostsOneWaitAndFewThreads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		allowed := make(chan struct{})
		var reads atomic.Int32
		read := func(string) (string, error) {
			reads.Add(1)
			<-allowed
			return "text", nil
		}
		began := time.Now()
		for range 10 {
			_, err := config.Bounded("read", "/guarded/pm.md", read)
			require.ErrorIs(t, err, config.ErrBlocked)
		}
		assert.Equal(t, 3*time.Second, time.Since(began))

		for range 24 * 60 {
			time.Sleep(time.Minute)
			_, err := config.Bounded("read", "/guarded/pm.md", read)
			require.ErrorContains(t, err, "/guarded/pm.md")
		}
		assert.EqualValues(t, 11, reads.Load(), "the tries of a day")

		close(allowed)
		synctest.Wait()
		text, err := config.Bounded("read", "/guarded/pm.md", read)
		require.NoError(t, err)
		assert.Equal(t, "text", text)
	})
}
