package switchboard_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/approval"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/testkit/fakechat"
)

// asker plays pm's loop while it has one request.
type asker struct {
	f       *fixture
	mu      sync.Mutex // guards the rest
	request persona.Request
	refuses bool // it refuses every decision, as it would after the request has closed
}

// startAsker starts a switchboard whose decisions go to the asker.
func (f *fixture) startAsker() *asker {
	a := &asker{f: f}
	f.start()
	f.board.Execute = a.decide
	return a
}

func questions(texts ...string) approval.Request {
	request := approval.Request{ID: "r1", Tool: "AskUserQuestion"}
	for _, text := range texts {
		request.Questions = append(request.Questions, approval.Question{Text: text, Options: []approval.Option{{Label: "Any"}}})
	}
	return request
}

func (a *asker) ask(asked persona.Asked) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.request = persona.Request{Request: asked.Request}
	require.NoError(a.f.t, a.commitLocked(asked))
}

func (a *asker) commitLocked(effects ...persona.Effect) error {
	checkpoint := &store.Checkpoint{}
	if a.request.Decision.Verdict == approval.Open {
		checkpoint.State.Requests = []persona.Request{a.request}
	}
	return a.f.db.Commit(context.Background(), time.Now(), "pm", checkpoint, effects, nil)
}

func (a *asker) decide(_ context.Context, given command.Command) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	decision, err := a.request.Apply(a.request.Decision, given.Reply, given.By)
	if err != nil || a.refuses {
		return "Not done."
	}
	a.request.Decision = decision
	var effects []persona.Effect
	if decision.Verdict != approval.Open {
		effects = append(effects, persona.Settled{Request: a.request.Request, Decision: decision})
	}
	assert.NoError(a.f.t, a.commitLocked(effects...))
	return ""
}

func (a *asker) answers() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.request.Decision.Answers
}

// askInThread has pm put a request in a new thread of the channel, and returns what a person would say there.
func (a *asker) askInThread(request approval.Request) func(user, text string) fakechat.Saying {
	thread := a.f.newThread()
	saying := func(user, text string) fakechat.Saying {
		return fakechat.Saying{User: user, Channel: a.f.channel, Thread: thread, Text: text}
	}
	a.f.Say(saying(a.f.guest, "!pm begin"))
	a.ask(persona.Asked{Request: request, Serves: a.f.awaitMessage("pm", "begin").ID})
	a.f.awaitPost("for an owner to answer")
	return saying
}

func TestOnlyAnOwnersPlainWordsAnswerAQuestion(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		pm := f.startAsker()
		saying := pm.askInThread(questions("Which day?"))

		f.Say(saying(f.guest, "from a guest"))
		f.awaitPost("Only an owner can answer")
		f.Say(saying(f.owner, "!cto for another persona"))
		f.awaitMessage("cto", "for another persona")
		withFile := saying(f.owner, "!pm with a file")
		withFile.Files = []fakechat.File{{Name: "a.txt", Type: "text/plain", Content: []byte("a")}}
		f.Say(withFile)
		f.awaitPost("not taken as the answer")
		toPerson := saying(f.owner, "what do you think?")
		toPerson.MentionedUser = f.guest
		f.Say(toPerson)
		f.dm(f.pm, "in another place")
		f.drain(f.channel, f.pm)
		assert.Empty(t, pm.answers())

		id := f.Say(saying(f.owner, "Tuesday"))
		f.awaitPost("Answered by Owner: Tuesday")
		f.Edit(f.channel, id, "Wednesday")
		f.awaitPost("before your edit")
		f.Say(saying(f.owner, "afterwards"))
		f.awaitMessage("pm", "afterwards")
		assert.Equal(t, []string{"pm"}, f.receivers("from a guest"))
		assert.Equal(t, []string{"pm"}, f.receivers("with a file"))
		assert.Empty(t, f.receivers("Tuesday"))
	})
}

func TestAReplyAnswersItsOwnQuestionAndOtherWordsTheFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		pm := f.startAsker()
		hello, earlier := f.dm(f.pm, "hello")
		f.answer(hello, "hi")
		pm.ask(persona.Asked{Request: questions("Which day?", "Which room?", "Who?")})
		f.awaitPost("Who?")
		direct := f.Direct(f.owner, f.pm)

		f.Edit(direct, earlier, "hello again")
		f.Say(fakechat.Saying{User: f.owner, Channel: direct, Thread: f.Thread(direct, f.awaitPost("Which room?").ID), Text: "the attic"})
		f.awaitPost("still open")
		f.dm(f.cto, "to another bot")
		f.Say(fakechat.Saying{User: f.owner, Channel: direct, Text: "!pm /review"})
		f.awaitMessage("pm", "/review")
		f.Say(fakechat.Saying{User: f.owner, Channel: direct, Text: "Tuesday"})
		f.Say(fakechat.Saying{User: f.owner, Channel: direct, Text: "all of us"})
		f.awaitPost("Answered by")
		assert.Equal(t, []string{"Tuesday", "the attic", "all of us"}, pm.answers())
	})
}

func TestWordsWrittenBeforeAQuestionWasPostedAreAMessage(t *testing.T) {
	f := newFixture(t, place.Telegram)
	pm := f.startAsker()
	first, _ := f.dm(f.pm, "hello")
	released := make(chan struct{})
	f.Intercept(func(call fakechat.Call) fakechat.Fault {
		if isPost(call) {
			<-released
		}
		return fakechat.Fault{}
	})
	pm.ask(persona.Asked{Request: questions("Which day?"), Serves: first.ID})
	f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: "one more thing"})
	close(released)
	f.awaitMessage("pm", "one more thing")
	assert.Empty(t, pm.answers())
}

func TestWordsForAQuestionThatHasJustClosedAreAMessage(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		pm := f.startAsker()
		pm.refuses = true
		saying := pm.askInThread(questions("Which day?"))
		f.Say(saying(f.owner, "Tuesday"))
		f.awaitPost("goes on as an ordinary message")
		assert.Equal(t, []string{"pm"}, f.receivers("Tuesday"))
	})
}

func TestAReplyToARequestForPermissionGetsAHint(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		pm := f.startAsker()
		saying := pm.askInThread(approval.Request{ID: "r1", Tool: "Bash", Input: "make"})
		for _, text := range []string{"Yes!", "네", "be careful", "yes, but only on staging"} {
			f.Say(saying(f.owner, text))
		}
		f.awaitMessage("pm", "only on staging")
		f.awaitQuiet()
		assert.Len(t, f.posts("press one of its buttons"), 3, "each bare yes gets one, and all other words one together")
		assert.Len(t, f.messages(), 3)
		assert.NotEmpty(t, f.awaitPost("pm asks to").Buttons)

		f.answer(f.messages()[0], "Shall I merge?")
		f.awaitQuiet()
		f.Say(saying(f.owner, "okay"))
		f.awaitMessage("pm", "okay")
	})
}
