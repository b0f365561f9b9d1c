package supervisor

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
)

// watchedLink counts how often the link wakes its loop.
type watchedLink struct {
	modLink
	changes atomic.Int32
}

// inBubble runs a test with a new link, and a clock that moves only while every goroutine waits.
func inBubble(t *testing.T, test func(*testing.T, *watchedLink)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		link := &watchedLink{}
		link.now = time.Now
		link.onChange = func() { link.changes.Add(1) }
		test(t, link)
	})
}

type pollResult struct {
	request *agent.ModRequest
	err     error
}

// startPoll returns once the poll waits, or has ended.
func (l *watchedLink) startPoll(ctx context.Context, launch string, after int) <-chan pollResult {
	result := make(chan pollResult, 1)
	go func() {
		request, err := l.poll(ctx, launch, after)
		result <- pollResult{request, err}
	}()
	synctest.Wait()
	return result
}

// polledID returns the id of the request that a poll gets, or 0 if the poll runs into its limit.
func (l *watchedLink) polledID(t *testing.T, launch string, after int) int {
	t.Helper()
	request, err := l.poll(t.Context(), launch, after)
	require.NoError(t, err)
	if request == nil {
		return 0
	}
	return request.ID
}

func TestAnOfferAnswersTheWaitingPollAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		start := time.Now()
		result := link.startPoll(t.Context(), "launch", 0)
		require.Empty(t, result)
		request := agent.ModRequest{ID: 1, Kind: agent.SubmitPrompt, Text: "hello"}
		link.offer("launch", request)
		assert.Equal(t, pollResult{request: &request}, <-result)
		assert.Zero(t, time.Since(start))
	})
}

func TestAnIdlePollEndsEmptyAtItsLimit(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		start := time.Now()
		assert.Zero(t, link.polledID(t, "launch", 0))
		assert.Equal(t, pollLimit, time.Since(start))
		assert.True(t, link.isListening("launch"), "the mod is about to poll again")
	})
}

func TestARequestIsRepeatedUntilAPollConfirmsIt(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		link.offer("launch", agent.ModRequest{ID: 3})
		link.offer("launch", agent.ModRequest{ID: 5})
		assert.Equal(t, 3, link.polledID(t, "launch", 0))
		assert.Equal(t, 3, link.polledID(t, "launch", 0), "the first answer may have been lost")
		assert.Equal(t, 5, link.polledID(t, "launch", 3))
		assert.Zero(t, link.polledID(t, "launch", 5))
	})
}

func TestAReloadedModIsNotGivenAConfirmedRequest(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		link.offer("launch", agent.ModRequest{ID: 1})
		require.Zero(t, link.polledID(t, "launch", 1))
		assert.Zero(t, link.polledID(t, "launch", 0))
		assert.True(t, link.hasOffered(1), "or the loop would offer it again")
	})
}

func TestAWithdrawnRequestIsNotHandedOut(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		link.offer("launch", agent.ModRequest{ID: 1})
		link.offer("launch", agent.ModRequest{ID: 2})
		link.keepOnly([]int{2})
		assert.False(t, link.hasOffered(1))
		assert.Equal(t, 2, link.polledID(t, "launch", 0))
	})
}

func TestANewLaunchSharesNothingWithTheOldOne(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		link.offer("old", agent.ModRequest{ID: 7})
		require.Zero(t, link.polledID(t, "old", 7))
		link.offer("new", agent.ModRequest{ID: 1})
		assert.False(t, link.hasOffered(7))
		assert.Zero(t, link.polledID(t, "old", 0))
		assert.Zero(t, link.polledID(t, "old", 7))
		assert.Equal(t, 1, link.polledID(t, "new", 0), "ids begin again with each launch")
	})
}

func TestTheModListensFromAPollUntilShortlyAfterItsAnswer(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		assert.False(t, link.isListening("launch"))
		result := link.startPoll(t.Context(), "launch", 0)
		time.Sleep(time.Minute)
		assert.True(t, link.isListening("launch"))
		assert.False(t, link.isListening("another"))

		link.offer("launch", agent.ModRequest{ID: 1})
		<-result
		time.Sleep(pollGap - time.Millisecond)
		assert.True(t, link.isListening("launch"))
		time.Sleep(time.Millisecond)
		assert.False(t, link.isListening("launch"))
	})
}

func TestOnlyTheFirstOfASeriesOfPollsWakesTheLoop(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		for range 3 {
			require.Zero(t, link.polledID(t, "launch", 0))
		}
		assert.EqualValues(t, 1, link.changes.Load())
	})
}

func TestABrokenPollEndsTheListeningAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, link *watchedLink) {
		ctx, disconnect := context.WithCancel(t.Context())
		result := link.startPoll(ctx, "launch", 0)
		disconnect()
		require.ErrorIs(t, (<-result).err, context.Canceled)
		assert.False(t, link.isListening("launch"))
		assert.EqualValues(t, 2, link.changes.Load(), "the loop hears of the beginning and of the end")
	})
}

func TestTheEndOfAnEarlierPollLeavesALaterOneListening(t *testing.T) {
	for _, earlierLaunch := range []string{"old", "launch"} {
		inBubble(t, func(t *testing.T, link *watchedLink) {
			ctx, disconnect := context.WithCancel(t.Context())
			earlier := link.startPoll(ctx, earlierLaunch, 0)
			link.startPoll(t.Context(), "launch", 0)
			disconnect()
			<-earlier
			assert.True(t, link.isListening("launch"), earlierLaunch)
		})
	}
}
