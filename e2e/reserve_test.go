package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/testkit/account"
)

// fiveHourUse is what each answer says of the 5-hour window.
type fiveHourUse struct {
	share    float64
	resetsAt time.Time
}

// reportUse adds the subscription's headers to every reply of the model. The returned pointer sets what they say.
func (w *world) reportUse() *atomic.Pointer[fiveHourUse] {
	var use atomic.Pointer[fiveHourUse]
	use.Store(&fiveHourUse{0.1, time.Now().Add(time.Hour)})
	w.amendReplies(func(_ scripted.Request, reply *scripted.Reply) {
		current := use.Load()
		reply.Header = account.UsageHeader(map[string]string{"5h": fmt.Sprint(current.share)}, current.resetsAt)
	})
	return &use
}

func TestJobsGiveWayToPeopleUntilTheReset(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{}")
	use := w.reportUse()
	r, _ := w.telegram("pm")
	r.storeTokens()
	configure := func(jobs ...string) {
		w.configureWith("usage_reserve = 20", append([]string{r.table(), w.persona("pm", subscribed), w.persona("ops", subscribed)}, jobs...)...)
	}
	configure()
	w.ok("up")
	r.awaitConnected("pm")
	use.Store(&fiveHourUse{0.85, time.Now().Add(time.Hour)})
	r.dm("pm", "SAY the first answer")
	r.awaitPost("the first answer")
	w.ask("ops", "SAY ops has seen it")

	w.ok("jobs", "add", "pm", "SAY the digest", "--in", "1s", "--name", "digest")
	assert.Regexp(t, `digest \(\w+\) waits, because 85% of the 5-hour window is used`, w.awaitWarning("pm", "usage_reserve"))
	configure(jobTable("pm", "poll", "@every 1s", `prompt = "SAY NO_RESPONSE"`))
	w.awaitRun("poll", store.Skipped)
	w.ok("jobs", "add", "pm", "SAY the alarm", "--in", "1s", "--name", "alarm", "--urgent")
	assert.Equal(t, store.Scheduled, w.awaitRun("alarm", message.Answered).Kind)
	r.dm("pm", "SAY for the person")
	r.awaitPost("for the person")

	w.kill(w.watchdogPID())
	w.ok("up")
	assert.Regexp(t, "digest .*, poll ", w.awaitWarning("pm", "usage_reserve"))
	assert.Equal(t, 2, w.awaitState("pm", persona.StatusIdle).Queued)
	assert.Empty(t, w.turns("the digest"))
	assert.Empty(t, w.turns("from poll (job)"))

	w.ok("jobs", "run", "pm", "poll", "--wait")
	assert.Equal(t, store.Late, w.awaitRun("poll", message.Answered).Kind, "the run that waited goes")
	w.await("the next run waits", func() bool { return strings.Contains(warningOf(w.status("pm"), "usage_reserve"), "poll") })

	w.ok("jobs", "add", "pm", "SAY pressing", "--schedule", "@every 1s", "--name", "check")
	w.awaitRun("check", store.Skipped)
	w.ok("jobs", "edit", "pm", "check", "--urgent", "--schedule", farOff(0))
	w.awaitRun("check", message.Answered)

	// Only ops is told of the early reset, and no later turn brings news.
	resetsAt := time.Now().Add(3 * time.Second).Truncate(time.Second)
	use.Store(&fiveHourUse{0.86, resetsAt})
	w.ask("ops", "SAY soon")
	use.Store(&fiveHourUse{0.01, time.Now().Add(5 * time.Hour)})
	run := w.awaitRun("digest", message.Answered)
	assert.Equal(t, store.Late, run.Kind)
	assert.False(t, run.Started.Before(resetsAt))
	require.Len(t, w.turns("the digest"), 1)
	assert.Contains(t, w.turns("the digest")[0].Turn().Prompt, "late run")
	assert.Len(t, r.posts("Jobs wait"), 1)
}

func TestAJobsChainWaitsUnlessItsTurnWaitsForTheAnswer(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{}")
	use := w.reportUse()
	w.configureWith("usage_reserve = 20", w.persona("pm", subscribed), w.persona("ops", subscribed))
	w.ok("up")
	const asks = "RUN pantheon send ops 'look into this later'; pantheon send --wait ops 'tell me now'"
	w.ok("jobs", "add", "pm", "AWAIT scarce\n"+asks, "--in", "1s", "--name", "round")
	w.awaitTurn("AWAIT scarce")
	use.Store(&fiveHourUse{0.9, time.Now().Add(time.Hour)})
	w.ask("ops", "SAY little is left")
	w.open("scarce")

	w.awaitRun("round", message.Answered)
	assert.Contains(t, w.awaitWarning("ops", "usage_reserve"), "work for round ")
	isLater := func(request scripted.Request) bool {
		return strings.Contains(request.Turn().Prompt, "from pm (persona)") && strings.Contains(request.Turn().Prompt, "look into this later")
	}
	assert.False(t, slices.ContainsFunc(w.turns("look into this later"), isLater))

	use.Store(&fiveHourUse{0.1, time.Now().Add(time.Hour)})
	w.ask("pm", "SAY there is room")
	w.await("ops has had the message", func() bool { return slices.ContainsFunc(w.turns("look into this later"), isLater) })
}
