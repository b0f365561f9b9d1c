package switchboard_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/exchange"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/fakechat"
)

// playedTurns stands for the supervisor, and reports the activity that the test has set.
type playedTurns struct {
	mu         sync.Mutex // guards the rest
	activities map[string]persona.Activity
	remark     string
	stops      []string // the reason for each stop
}

func (p *playedTurns) set(name string, activity persona.Activity, remark string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.activities = map[string]persona.Activity{name: activity}
	p.remark = remark
}

func (p *playedTurns) Activity(name string) persona.Activity {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.activities[name]
}

func (p *playedTurns) Remark(string, message.ID) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.remark
}

func (p *playedTurns) StopTurn(_ context.Context, name string, served message.ID, reason string) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.activities[name].Turn.Serves != served {
		return false, nil
	}
	p.stops = append(p.stops, reason)
	return true, nil
}

func (p *playedTurns) stopReasons() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.stops)
}

func (f *fixture) startWithProgress() {
	f.timing.ProgressAfter = 100 * time.Millisecond
	f.start()
}

// runCommand has a message's persona run a command in a turn for it.
func (f *fixture) runCommand(m message.Message, command, remark string) {
	step := agent.Step{Action: "running a command", Detail: command}
	f.turns.set(m.To, persona.Activity{Turn: persona.TurnActivity{ID: "turn", Serves: m.ID, BeganAt: time.Now(), Step: step}}, remark)
}

func (f *fixture) beginTurn(m message.Message, command string) {
	f.runCommand(m, command, "")
	f.apply(m, persona.Started{ID: m.ID})
}

// awaitProgress waits until there is just one progress message, which has the text.
func (f *fixture) awaitProgress(text string) fakechat.Post {
	f.t.Helper()
	var shown []fakechat.Post
	f.await("the progress says "+text, func() bool {
		shown = f.Progress()
		return len(shown) == 1 && strings.Contains(shown[0].Text, text)
	})
	return shown[0]
}

func (f *fixture) awaitNoProgress() {
	f.t.Helper()
	f.await("no progress is left", func() bool {
		records, err := f.db.ProgressPosts(f.t.Context())
		return err == nil && len(records) == 0 && len(f.Progress()) == 0
	})
}

func isEdit(call fakechat.Call) bool {
	return call.Method == "chat.update" || call.Method == "editMessageText"
}

func TestOneProgressMessageFollowsATurnThroughAJoinAndARestart(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.startWithProgress()
		first, _ := f.dm(f.pm, "build it")
		f.beginTurn(first, "make `all`")
		shown := f.awaitProgress("Running a command: make 'all'")
		assert.Equal(t, []string{"Stop"}, shown.Buttons)

		second, _ := f.dm(f.pm, "on the dev branch")
		f.awaitProgress("1 more message is waiting")
		f.turns.set("pm", persona.Activity{}, "")
		f.apply(first, persona.Requeued{Message: persona.QueuedMessage{ID: first.ID}})
		f.awaitProgress("Waiting to go on")
		f.apply(first, persona.Started{ID: first.ID}, persona.Started{ID: second.ID, JoinedTo: first.ID})
		f.start()
		f.runCommand(first, "make test", "Now the **tests**, <!channel>.")
		later := f.awaitProgress("make test")
		assert.Equal(t, shown.ID, later.ID)
		assert.Contains(t, f.awaitProgress("Now the tests").Bold, "tests")
		assert.False(t, f.Progress()[0].Pings)

		f.turns.set("pm", persona.Activity{}, "")
		f.answer(first, "built")
		f.awaitPost("built")
		f.awaitNoProgress()
		assert.Len(t, f.Posts(), 1)
	})
}

func TestGuestsAndChannelsSeeNoToolArguments(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.startWithProgress()
		for _, saying := range []fakechat.Saying{
			{User: f.guest, Channel: f.Direct(f.guest, f.pm), Text: "from a guest"},
			{User: f.owner, Channel: f.channel, Text: "in a channel", Mentions: []fakechat.Bot{f.pm}},
		} {
			f.Say(saying)
			m := f.awaitMessage("pm", saying.Text)
			f.beginTurn(m, "cat salaries.csv")
			assert.NotContains(t, f.awaitProgress("Running a command").Raw, "salaries")
			f.turns.set("pm", persona.Activity{}, "")
			f.answer(m, "done")
			f.awaitNoProgress()
		}
	})
}

func TestStopIsForAnOwnerOrTheSenderAndOnlyForItsOwnTurn(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.startWithProgress()
		ask := func(user, text string) (message.Message, fakechat.Post) {
			f.Say(fakechat.Saying{User: user, Channel: f.channel, Text: text, Mentions: []fakechat.Bot{f.pm}})
			m := f.awaitMessage("pm", text)
			f.beginTurn(m, "sleep")
			return m, f.awaitProgress("Running")
		}
		owners, stale := ask(f.owner, "the owner's")
		f.Click(f.guest, stale, "Stop")
		f.awaitPost("Only an owner, or the person who asked")
		f.turns.set("pm", persona.Activity{}, "")
		f.answer(owners, "done")
		f.awaitNoProgress()

		_, shown := ask(f.guest, "the guest's")
		f.Click(f.owner, stale, "Stop")
		f.awaitPost("nothing was stopped")
		assert.Empty(t, f.turns.stopReasons())

		f.Click(f.guest, shown, "Stop")
		f.Click(f.owner, shown, "Stop")
		f.await("both have stopped it", func() bool { return len(f.turns.stopReasons()) == 2 })
		assert.ElementsMatch(t, []string{"Guest x y pressed Stop", "Owner pressed Stop"}, f.turns.stopReasons())
		assert.Len(t, f.Posts(), 3)
	})
}

func TestAnEditThatHangsDelaysNoAnswer(t *testing.T) {
	onBoth(t, func(_ *testing.T, f *fixture) {
		var isEditing atomic.Bool
		released := make(chan struct{})
		f.Intercept(func(call fakechat.Call) fakechat.Fault {
			if !isEdit(call) {
				return fakechat.Fault{}
			}
			isEditing.Store(true)
			<-released
			return fakechat.Fault{Status: http.StatusInternalServerError}
		})
		f.startWithProgress()
		m, _ := f.dm(f.pm, "build it")
		f.beginTurn(m, "make")
		f.await("an edit hangs", isEditing.Load)
		f.turns.set("pm", persona.Activity{}, "")
		f.answer(m, "built")
		f.awaitPost("built")
		close(released)
		f.awaitNoProgress()
	})
}

func TestTheNextWatchdogRemovesAProgressMessageWhoseIDWasLost(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.timing.MinBackoff = time.Hour // this watchdog gets no second try
		f.timing.MaxBackoff = time.Hour
		f.startWithProgress()
		m, _ := f.dm(f.pm, "build it")
		f.failPosts(fakechat.Fault{After: true, Drop: true})
		f.beginTurn(m, "make")
		lost := f.awaitProgress("make")
		f.stop()
		f.turns.set("pm", persona.Activity{}, "")
		f.answer(m, "built")

		f.timing = quick
		f.startWithProgress()
		f.awaitPost("built")
		if f.service == place.Telegram {
			assert.Len(t, f.Progress(), 1, "a bot cannot find it")
			f.Click(f.owner, lost, "Stop")
		}
		f.awaitNoProgress()
	})
}

func TestWorkAfterTheAnswerShowsBelowIt(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.startWithProgress()
		m, _ := f.dm(f.pm, "build it")
		f.beginTurn(m, "make &")
		during := f.awaitProgress("make")
		question, err := exchange.New(f.db).Send(t.Context(), exchange.Request{
			To: "cto", Text: "is it safe?", From: message.Sender{Role: message.Persona, Name: "pm"}, Asker: m.Cause,
		})
		require.NoError(t, err)
		f.turns.set("pm", persona.Activity{Background: []message.ID{m.ID}}, "")
		f.answer(m, "it is under way")
		f.await("there is a new progress message", func() bool { return f.awaitProgress("Waiting for cto").ID != during.ID })
		assert.Empty(t, f.awaitProgress("1 background task is running").Buttons)

		f.turns.set("pm", persona.Activity{}, "")
		f.apply(message.Message{To: "cto"}, persona.Finished{ID: question, Outcome: message.Answer(message.Silence)})
		f.awaitNoProgress()
	})
}

func TestADelegateShowsItsOwnProgress(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.startWithProgress()
		f.dm(f.cto, "hello")
		m, _ := f.dm(f.pm, "build it")
		_, err := f.board.Delegate(t.Context(), "pm", "cto", "take the build", "none", m.Cause)
		require.NoError(t, err)
		f.answer(m, message.Silence)
		f.beginTurn(f.awaitMessage("cto", "take the build"), "make")
		shown := f.awaitProgress("Running a command: make")
		assert.Equal(t, f.Direct(f.owner, f.cto), shown.Channel)

		flushing, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		f.board.Flush(flushing)
		assert.Empty(t, f.Progress())
	})
}

func TestAPersonaWithoutProgressShowsNone(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.configure(settings{pm: "progress = false"})
		f.startWithProgress()
		quiet, _ := f.dm(f.pm, "build it")
		f.beginTurn(quiet, "make")
		later, _ := f.dm(f.cto, "test it")
		f.beginTurn(later, "make test")
		assert.Equal(t, "cto", f.awaitProgress("make test").Bot)
	})
}

func TestAProgressMessageIsNoContext(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.startWithProgress()
		thread := f.newThread()
		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: thread, Text: "build it", Mentions: []fakechat.Bot{f.pm}})
		f.beginTurn(f.awaitMessage("pm", "build it"), "make")
		f.awaitProgress("Running a command")

		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: thread, Text: "and you?", Mentions: []fakechat.Bot{f.cto}})
		context := f.awaitMessage("cto", "and you?").Context
		assert.Contains(t, context, "build it")
		assert.NotContains(t, context, "Running a command")
	})
}
