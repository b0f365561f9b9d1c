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

// model plays the model. It answers only for the letters that it finds in a request, and notes what it should not have got.
type model struct {
	ledger *ledger

	mu         sync.Mutex // guards the fields below
	seen       map[token]bool
	seenEdited map[token]bool
	// refusedLogins are the requests that have met a 401. Claude Code repeats such a request by itself, within its turn.
	refusedLogins map[attempt]bool
	counts        map[string]int
	wrongs        []error
}

// attempt tells one turn of a message from the next, by the length of the conversation.
type attempt struct {
	message message.ID
	entries int
}

func newModel(letters *ledger) *model {
	return &model{ledger: letters, seen: map[token]bool{}, seenEdited: map[token]bool{}, refusedLogins: map[attempt]bool{}, counts: map[string]int{}}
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
	work := lastWork(request.Text())
	if strings.Contains(turn.Prompt, "detailed summary") {
		m.counts["compaction"]++
		return scripted.Reply{Text: fmt.Sprintf("<summary>%s\n%s</summary>", summaryMark, work)}
	}
	prompts := envelopesIn(turn.Prompt)
	if len(prompts) == 0 {
		return scripted.Reply{Text: "ok"} // one of Pantheon's own prompts
	}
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
	var letters []*letter
	for _, e := range work {
		letters = append(letters, m.ledger.namedIn(e.body)...)
	}
	return nextStep(letters, len(turn.Results))
}

// noteStart checks the prompt that opens a turn.
func (m *model) noteStart(prompt envelope) {
	switch {
	case prompt.isAddition():
		m.counts["addition to a turn"]++
	case prompt.isRetry():
		m.counts["marked retry"]++
	}
	for _, l := range m.ledger.namedIn(prompt.body) {
		if m.seen[l.token] && !prompt.isRetry() {
			m.wrongs = append(m.wrongs, fmt.Errorf("%s reached the model again at %s, and not as a retry", l.token, time.Now().Format(time.StampMilli)))
		}
		m.seen[l.token] = true
		m.seenEdited[l.token] = strings.Contains(prompt.body, l.token.editedMark())
		for _, other := range m.ledger.namedIn(prompt.background) {
			if !other.inGroup && (l.inGroup || l.from != other.from) {
				m.wrongs = append(m.wrongs, fmt.Errorf("%s was said in private, and is in the background of %s", other.token, l.token))
			}
		}
	}
}

// refusalOf returns the error with which the first try of a prompt fails, if one of its letters is to meet one.
func (m *model) refusalOf(prompt envelope) (scripted.Reply, bool) {
	letters := m.ledger.namedIn(prompt.body)
	at := slices.IndexFunc(letters, func(l *letter) bool { return l.refusal != 0 })
	if at < 0 || prompt.isRetry() {
		return scripted.Reply{}, false
	}
	status := letters[at].refusal
	m.counts[fmt.Sprint("error ", status)]++
	if status == http.StatusTooManyRequests {
		return account.LimitReached("five_hour", time.Now().Add(2*time.Second)), true
	}
	return scripted.Reply{Status: status, Text: "scripted failure"}, true
}

// nextStep returns the reply of a turn for the letters, after the given number of tool calls.
func nextStep(letters []*letter, calls int) scripted.Reply {
	var passages, answers []string
	var asking token
	var delay time.Duration
	for _, l := range letters {
		answers = append(answers, l.token.answer())
		delay = max(delay, l.delay)
		if l.isLong {
			passages = append(passages, strings.Repeat("This is long enough for two posts. ", 120)+"\n\n"+l.token.passage())
		}
		if l.asks {
			asking = l.token
		}
	}
	var steps []scripted.Reply
	if len(passages) > 0 {
		work := scripted.Run("true")
		work.Blocks = passages
		steps = append(steps, work)
	}
	if asking != "" {
		steps = append(steps, scripted.Run("touch "+string(asking)+approvedSuffix))
	}
	reply := scripted.Reply{Text: strings.Join(append(answers, "That is all."), "\n")}
	if calls < len(steps) {
		reply = steps[calls]
	}
	reply.Delay = delay
	return reply
}

// checkModel judges by what the model received, and by what its calls left in the workspace.
func (s *soak) checkModel() error {
	s.model.mu.Lock()
	defer s.model.mu.Unlock()
	approved, err := filepath.Glob(filepath.Join(s.Project, "*"+approvedSuffix))
	if len(approved) > 0 {
		err = fmt.Errorf("a dialog was approved: %q", approved)
	}
	fmt.Printf("the model met: %s\ncalls that were approved: %d\n", tally(s.model.counts), len(approved))
	return errors.Join(err, errors.Join(s.model.wrongs...))
}

func (m *model) hasSeenLetters() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.seen) > 0
}
