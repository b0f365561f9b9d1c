package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pantheon/internal/message"
)

var sharedTurn = regexp.MustCompile(`^it shared a turn with message (\w+)`)

// audit compares the test messages with what the store and the chats hold at the end of the run.
type audit struct {
	*soak
	stored map[token][]message.Message
	byID   map[message.ID]message.Message
	posts  postIndex
	ends   map[string]int // how many messages have ended in each way
}

func (s *soak) checkMessages(ctx context.Context) error {
	all, err := s.db.Latest(ctx, "", 0)
	if err != nil {
		return err
	}
	a := audit{soak: s, stored: map[token][]message.Message{}, byID: map[message.ID]message.Message{}, posts: s.indexPosts(), ends: map[string]int{}}
	for _, m := range all {
		t := tokenIn(m.Text)
		a.stored[t] = append(a.stored[t], m)
		a.byID[m.ID] = m
	}
	accepted := map[transport]int{}
	edited := map[string]int{}
	var problems []error
	for _, sent := range s.sentLog.messages {
		if sent.accepted {
			accepted[sent.via]++
		}
		if sent.afterthought == edits && s.model.seenEdited[sent.token] {
			edited["in time"]++
		} else if sent.afterthought == edits {
			edited["too late"]++
		}
		if problem := a.checkMessage(ctx, sent); problem != nil {
			problems = append(problems, fmt.Errorf("%s: %w", sent, problem))
		}
	}
	for _, chat := range s.chats {
		if violations := chat.Violations(); len(violations) > 0 {
			problems = append(problems, fmt.Errorf("the bots broke the rules of %s: %q", chat.service, violations))
		}
	}
	fmt.Printf("accepted: %s\nended: %s\nedits: %s\n", tally(accepted), tally(a.ends), tally(edited))
	problems = append(problems, s.checkOccurred(edited, "in time"), s.checkOccurred(a.ends, "answered in a shared turn", "cancelled", "deleted"))
	return errors.Join(problems...)
}

// checkOccurred fails a long run in which one of the named things has never happened, since its other checks then show
// nothing about that. In a short run, the timing may leave any of them out.
func (s *soak) checkOccurred(counts map[string]int, names ...string) (err error) {
	const longRun = 1000
	for _, name := range names {
		if s.messages >= longRun && counts[name] == 0 {
			err = errors.Join(err, fmt.Errorf("the count of %q is 0", name))
		}
	}
	return err
}

func (a audit) checkMessage(ctx context.Context, sent *testMessage) error {
	copies := a.stored[sent.token]
	if len(copies) == 2 && sent.afterthought == edits && copies[0].State == message.Cancelled {
		copies = copies[1:] // the edit of a cancelled message sends it again
	}
	switch {
	case len(copies) == 0 && !sent.accepted:
		return nil
	case len(copies) == 0 && sent.afterthought == deletes:
		a.ends["deleted"]++
		return nil
	case len(copies) != 1:
		return fmt.Errorf("it is stored %d times", len(copies))
	}
	m := copies[0]
	switch {
	case m.To != sent.to:
		return errors.New("it went to " + m.To)
	case !m.State.Ended():
		return fmt.Errorf("it is still %s", m.State)
	}

	// The first message of a turn has the outcome for those that have joined it.
	first := m
	if match := sharedTurn.FindStringSubmatch(m.Reason); match != nil {
		first = a.byID[message.ID(match[1])]
	}
	opener := a.sentLog.byToken[tokenIn(first.Text)]
	if opener == nil || opener.speaker != sent.speaker || first.State != m.State {
		return fmt.Errorf("it cannot have shared a turn with %s", opener)
	}
	if m.State == message.Answered {
		return errors.Join(a.checkAnswer(sent, m, first), a.checkPostedAnswer(sent, opener))
	}
	steps, err := a.db.Steps(ctx, m.ID)
	if err != nil {
		return err
	}
	name, err := a.checkReason(sent, m, steps)
	a.ends[name]++
	return errors.Join(err, a.checkPostedReason(sent, opener, m))
}

// checkAnswer checks the stored answer to m. It is stored with first, the message that opened m's turn.
func (a audit) checkAnswer(sent *testMessage, m, first message.Message) error {
	if first.ID == m.ID {
		a.ends["answered"]++
	} else {
		a.ends["answered in a shared turn"]++
	}
	whole := first.Outcome().WholeAnswer()
	hasOtherSpeaker := func(named *testMessage) bool { return named.speaker != sent.speaker }
	switch {
	case !strings.Contains(first.Reply, sent.token.answer()) || slices.ContainsFunc(a.sentLog.namedIn(whole), hasOtherSpeaker):
		return fmt.Errorf("its answer is %q", first.Reply)
	case sent.isLong && !strings.Contains(whole, sent.token.passage()):
		return errors.New("its answer lacks the passage that came ahead of a tool call")
	case a.model.seenEdited[sent.token] != strings.Contains(m.Text, sent.token.editedMark()):
		return fmt.Errorf("it is stored as %q, and the model has had another wording", m.Text)
	}
	return nil
}

// tally formats a total and its parts, such as "3 = CLI ×2, job ×1".
func tally[K comparable](counts map[K]int) string {
	var total int
	var parts []string
	for key, count := range counts {
		total += count
		parts = append(parts, fmt.Sprintf("%v ×%d", key, count))
	}
	slices.Sort(parts)
	return strings.TrimSuffix(fmt.Sprintf("%d = %s", total, strings.Join(parts, ", ")), " = ")
}
