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

// audit compares the letters with what the store and the chats hold at the end.
type audit struct {
	*soak
	stored map[token][]message.Message
	byID   map[message.ID]message.Message
	posts  postIndex
	ends   map[string]int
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
	accepted := map[channel]int{}
	edited := map[string]int{}
	var wrongs []error
	for _, l := range s.ledger.letters {
		if l.accepted {
			accepted[l.via]++
		}
		if l.afterthought == edits && s.model.seenEdited[l.token] {
			edited["in time"]++
		} else if l.afterthought == edits {
			edited["too late"]++
		}
		if wrong := a.checkLetter(ctx, l); wrong != nil {
			wrongs = append(wrongs, fmt.Errorf("%s: %w", l, wrong))
		}
	}
	for _, r := range s.rooms {
		if violations := r.Violations(); len(violations) > 0 {
			wrongs = append(wrongs, fmt.Errorf("the bots broke the rules of %s: %q", r.service, violations))
		}
	}
	fmt.Printf("accepted: %s\nended: %s\nedits: %s\n", tally(accepted), tally(a.ends), tally(edited))
	return errors.Join(wrongs...)
}

func (a audit) checkLetter(ctx context.Context, l *letter) error {
	copies := a.stored[l.token]
	switch {
	case len(copies) == 0 && !l.accepted:
		return nil
	case len(copies) == 0 && l.afterthought == deletes:
		a.ends["deleted"]++
		return nil
	case len(copies) != 1:
		return fmt.Errorf("it is stored %d times", len(copies))
	}
	m := copies[0]
	switch {
	case m.To != l.to:
		return errors.New("it went to " + m.To)
	case !m.State.Ended():
		return fmt.Errorf("it is still %s", m.State)
	}

	// The first message of a turn has the outcome for those that have joined it.
	first := m
	if match := sharedTurn.FindStringSubmatch(m.Reason); match != nil {
		first = a.byID[message.ID(match[1])]
	}
	opener := a.ledger.byToken[tokenIn(first.Text)]
	if opener == nil || opener.speaker != l.speaker || first.State != m.State {
		return fmt.Errorf("it cannot have shared a turn with %s", opener)
	}
	if m.State == message.Answered {
		return errors.Join(a.checkAnswer(l, m, first), a.checkPostedAnswer(l, opener))
	}
	steps, err := a.db.Steps(ctx, m.ID)
	if err != nil {
		return err
	}
	name, err := a.checkReason(l, m, steps[len(steps)-1].At)
	a.ends[name]++
	return errors.Join(err, a.checkPostedReason(l, opener, m))
}

// checkAnswer checks the stored answer of m, which is in first.
func (a audit) checkAnswer(l *letter, m, first message.Message) error {
	if first.ID == m.ID {
		a.ends["answered"]++
	} else {
		a.ends["answered in a shared turn"]++
	}
	whole := first.Outcome().WholeAnswer()
	isOthers := func(named *letter) bool { return named.speaker != l.speaker }
	switch {
	case !strings.Contains(first.Reply, l.token.answer()) || slices.ContainsFunc(a.ledger.namedIn(whole), isOthers):
		return fmt.Errorf("its answer is %q", first.Reply)
	case l.isLong && !strings.Contains(whole, l.token.passage()):
		return errors.New("its answer lacks the passage that came ahead of a tool call")
	case a.model.seenEdited[l.token] != strings.Contains(m.Text, l.token.editedMark()):
		return fmt.Errorf("it is stored as %q, and the model has had another wording", m.Text)
	}
	return nil
}

// tally is a total and its parts, such as "3 = CLI ×2, job ×1".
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
