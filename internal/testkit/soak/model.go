package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/testkit/account"
)

const (
	statusOverloaded = 529
	// approvedSuffix ends the name of each file that only an approved call would make.
	approvedSuffix = ".approved"
	// summaryMark begins the summary with which the model answers a compaction.
	summaryMark = "The soak's unfinished work:"

	// The model says that each conversation is large, so that Claude Code asks before it resumes an old one.
	// The size grows with each entry, so that Claude Code compacts the conversation every hundred entries or so.
	baseTokens     = 300_000
	tokensPerEntry = 6000
)

// The things that the model counts, and that each long run must have.
const (
	addition             = "addition to a turn"
	promptWithBackground = "prompt with earlier words"
	refusedCall          = "refused call"
)

// model is the scripted model. It answers only the test messages that it finds in a request. It records a problem if a
// request repeats a message without a retry mark, or shows a private message to somebody else.
type model struct {
	sentLog *sentLog

	mu   sync.Mutex // guards the fields below
	seen map[token]bool
	// seenEdited is true if the latest prompt with the message had its edited wording.
	seenEdited map[token]bool
	// triedWith lists, for each message, the messages that were in a turn with it. That includes turns that were cut off.
	triedWith map[token][]*testMessage
	// refusedLogins are the requests that got a 401. Claude Code repeats such a request by itself, which is no second delivery.
	refusedLogins map[attempt]bool
	counts        map[string]int
	problems      []error
}

// attempt identifies one try of a message. A later try has more entries in its conversation.
type attempt struct {
	message message.ID
	entries int
}

func newModel(log *sentLog) *model {
	return &model{
		sentLog:       log,
		seen:          map[token]bool{},
		seenEdited:    map[token]bool{},
		triedWith:     map[token][]*testMessage{},
		refusedLogins: map[attempt]bool{},
		counts:        map[string]int{},
	}
}

func (m *model) script(_ context.Context, request scripted.Request) scripted.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	reply := m.replyTo(request)
	reply.CacheReadTokens = baseTokens + tokensPerEntry*len(request.Messages)
	return reply
}

func (m *model) replyTo(request scripted.Request) scripted.Reply {
	turn := request.Turn()
	toAnswer := envelopesToAnswer(request.Text())
	if strings.Contains(turn.Prompt, "detailed summary") {
		m.counts["compaction"]++
		return scripted.Reply{Text: fmt.Sprintf("<summary>%s\n%s</summary>", summaryMark, toAnswer)}
	}
	prompts := envelopesIn(turn.Prompt)
	if len(prompts) == 0 {
		return scripted.Reply{Text: "ok"} // one of Pantheon's own prompts
	}
	// The summary of a compaction repeats the envelopes, which is no second delivery.
	isFirstRequest := len(turn.Results) == 0 && !strings.Contains(turn.Prompt, summaryMark)
	if isFirstRequest {
		prompt := prompts[len(prompts)-1]
		this := attempt{prompt.id, len(request.Messages)}
		if !m.refusedLogins[this] {
			m.noteStart(prompt)
		}
		if refusal, refuses := m.refusalOf(prompt); refuses {
			m.refusedLogins[this] = refusal.Status == http.StatusUnauthorized
			return refusal
		}
	}
	if len(turn.Results) > 0 && strings.Contains(turn.Results[len(turn.Results)-1], "nobody answered") {
		m.counts[refusedCall]++
	}
	var messages []*testMessage
	for _, e := range toAnswer {
		for _, sent := range m.sentLog.namedIn(e.body) {
			m.seenEdited[sent.token] = strings.Contains(e.body, sent.token.editedMark())
			messages = append(messages, sent)
		}
	}
	for _, sent := range messages {
		m.triedWith[sent.token] = append(m.triedWith[sent.token], messages...)
	}
	return nextReply(messages, len(turn.Results))
}

// noteStart checks the prompt that opens a turn.
func (m *model) noteStart(prompt envelope) {
	switch {
	case prompt.isAddition():
		m.counts[addition]++
	case prompt.isRetry():
		m.counts["marked retry"]++
	}
	if tokenIn(prompt.background) != "" {
		m.counts[promptWithBackground]++
	}
	for _, sent := range m.sentLog.namedIn(prompt.body) {
		if m.seen[sent.token] && !prompt.isRetry() {
			m.problems = append(m.problems, fmt.Errorf("%s reached the model again at %s, and not as a retry", sent.token, time.Now().Format(time.StampMilli)))
		}
		m.seen[sent.token] = true
		for _, other := range m.sentLog.namedIn(prompt.background) {
			if !sent.mayHear(other.speaker) {
				m.problems = append(m.problems, fmt.Errorf("%s was said in private, and is in the background of %s", other.token, sent.token))
			}
		}
	}
}

// refusalOf returns the error with which the first try of a prompt fails, if the plan of one of its messages has one.
func (m *model) refusalOf(prompt envelope) (scripted.Reply, bool) {
	messages := m.sentLog.namedIn(prompt.body)
	at := slices.IndexFunc(messages, func(sent *testMessage) bool { return sent.errorStatus != 0 })
	if at < 0 || prompt.isRetry() {
		return scripted.Reply{}, false
	}
	status := messages[at].errorStatus
	m.counts[fmt.Sprint("error ", status)]++
	if status == http.StatusTooManyRequests {
		return account.LimitReached("five_hour", time.Now().Add(2*time.Second)), true
	}
	return scripted.Reply{Status: status, Text: "scripted failure"}, true
}

// nextReply returns the next reply in a turn that answers the messages, and has made the given number of tool calls.
func nextReply(messages []*testMessage, calls int) scripted.Reply {
	var passages, answers []string
	var needsApproval token
	var delay time.Duration
	for _, sent := range messages {
		answers = append(answers, sent.token.answer())
		delay = max(delay, sent.delay)
		if sent.isLong {
			passages = append(passages, strings.Repeat("This is long enough for two posts. ", 120)+"\n\n"+sent.token.passage())
		}
		if sent.needsApproval {
			needsApproval = sent.token
		}
	}
	var replies []scripted.Reply
	if len(passages) > 0 {
		call := scripted.Run("true")
		call.Blocks = passages
		replies = append(replies, call)
	}
	if needsApproval != "" {
		replies = append(replies, scripted.Run("touch "+string(needsApproval)+approvedSuffix))
	}
	reply := scripted.Reply{Text: strings.Join(append(answers, "That is all."), "\n")}
	if calls < len(replies) {
		reply = replies[calls]
	}
	reply.Delay = delay
	return reply
}

// checkModel fails if the model has recorded a problem, or if a tool call that needed approval has made its file.
func (s *soak) checkModel() error {
	s.model.mu.Lock()
	defer s.model.mu.Unlock()
	approved, err := filepath.Glob(filepath.Join(s.Project, "*"+approvedSuffix))
	if len(approved) > 0 {
		err = fmt.Errorf("a dialog was approved: %q", approved)
	}
	fmt.Printf("the model saw: %s\ncalls that were approved: %d\n", tally(s.model.counts), len(approved))
	return errors.Join(err, errors.Join(s.model.problems...), s.checkOccurred(s.model.counts, addition, promptWithBackground, refusedCall))
}

func (m *model) hasSeenMessages() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.seen) > 0
}
