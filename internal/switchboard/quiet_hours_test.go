package switchboard_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
)

// startInQuietHours starts with an hour of quiet ahead.
func (f *fixture) startInQuietHours() {
	now := time.Now().UTC()
	f.configure(settings{top: fmt.Sprintf("timezone = 'UTC'\nquiet_hours = '%s-%s'", now.Add(-time.Hour).Format("15:04"), now.Add(time.Hour).Format("15:04"))})
	f.start()
	f.dm(f.pm, "a bot may write only to somebody who has written to it")
}

func (f *fixture) raiseAlert(cause string, kind store.OutboundKind) {
	require.NoError(f.t, f.db.Raise(f.t.Context(), time.Now(), store.SentAlert{Cause: cause, Persona: "pm"}, kind, cause+" has begun"))
}

func (f *fixture) clearAlert(cause string) {
	require.NoError(f.t, f.db.Clear(f.t.Context(), time.Now(), store.SentAlert{Cause: cause, Persona: "pm"}, cause+" has ended"))
}

func (f *fixture) postToOwner(kind store.OutboundKind, text, file string) {
	post := chat.Post{Place: place.Place{Service: f.service, Channel: f.owner}, Text: text, File: file}
	require.NoError(f.t, f.db.EnqueuePost(f.t.Context(), time.Now(), store.OutboundPost{Kind: kind, Persona: "pm", Post: post}))
}

func TestInTheQuietHoursTelegramPostsReportsAndAlertsWithoutASound(t *testing.T) {
	f := newFixture(t, place.Telegram)
	f.startInQuietHours()
	for kind, isSilent := range map[store.OutboundKind]bool{
		store.Report: true, store.Alert: true, store.Advisory: true, store.Reply: false, store.Ask: false, store.Notice: false,
	} {
		f.postToOwner(kind, "a post of kind "+string(kind), "")
		assert.Equal(t, isSilent, f.awaitPost("a post of kind "+string(kind)).Silent, kind)
	}
	refused := store.SentAlert{Cause: "relayed", Persona: "cto"}
	require.NoError(t, f.db.Raise(t.Context(), time.Now(), refused, store.Alert, "from a bot that the owner has never written to"))
	assert.True(t, f.awaitPost("never written to").Silent)
	f.postToOwner(store.Report, "with a file", f.write("figures.csv", "1,2"))
	f.awaitQuiet()
	last := f.Posts()[len(f.Posts())-1]
	require.NotNil(t, last.File)
	assert.True(t, last.Silent)

	f.slept.Store(int64(2 * time.Hour))
	f.postToOwner(store.Report, "by day", "")
	assert.False(t, f.awaitPost("by day").Silent)
}

func TestInTheQuietHoursSlackHoldsOnlyWhatIsNotUrgentAndDropsWhatIsStale(t *testing.T) {
	f := newFixture(t, place.Slack)
	f.start()
	f.raiseAlert("flapping", store.Advisory)
	f.raiseAlert("mended", store.Advisory)
	f.awaitPost("mended has begun")

	f.startInQuietHours()
	f.raiseAlert("lasting", store.Advisory)
	f.raiseAlert("passing", store.Advisory)
	f.clearAlert("flapping")
	f.clearAlert("mended")
	require.NoError(t, f.db.AlertOnce(t.Context(), time.Now(), "usage", "1", "usage is at 90%"))
	f.raiseAlert("urgent", store.Alert)
	f.clearAlert("urgent")
	f.awaitPost("urgent has ended")
	for _, kind := range []store.OutboundKind{store.Report, store.Reply, store.Ask} {
		f.postToOwner(kind, "a post of kind "+string(kind), "")
		f.awaitPost("a post of kind " + string(kind))
	}
	f.clearAlert("passing")
	f.raiseAlert("flapping", store.Advisory)
	flushing, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	f.board.Flush(flushing)
	require.NoError(t, flushing.Err(), "a shutdown does not wait for the morning")
	f.start()
	atNight := len(f.Posts())
	assert.Equal(t, 7, atNight)

	f.slept.Store(int64(2 * time.Hour))
	f.awaitQuiet()
	var inTheMorning []string
	for _, post := range f.Posts()[atNight:] {
		inTheMorning = append(inTheMorning, post.Text)
	}
	assert.ElementsMatch(t, []string{"Pantheon: lasting has begun", "Pantheon: mended has ended", "Pantheon: usage is at 90%"}, inTheMorning)
}
