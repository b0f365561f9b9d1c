package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/message"
	"pantheon/internal/testkit/fakechat"
)

func unended(m message.Message) bool { return !m.State.Ended() }

// stored returns the messages that each letter has become.
func (s *soak) stored(ctx context.Context) (map[token][]message.Message, error) {
	all, err := s.db.Latest(ctx, "", 0)
	stored := map[token][]message.Message{}
	for _, m := range all {
		t := tokenIn(m.Text)
		stored[t] = append(stored[t], m)
	}
	return stored, err
}

func (s *soak) checkMessages(ctx context.Context) error {
	stored, err := s.stored(ctx)
	posts := s.slack.Posts()
	ways, ends := map[way]int{}, map[string]int{}
	for _, l := range s.letters {
		copies := stored[l.token]
		if l.accepted {
			ways[l.way]++
		} else if len(copies) == 0 {
			continue
		}
		if len(copies) != 1 {
			err = errors.Join(err, fmt.Errorf("%s (%s to %s) is stored %d times", l.token, l.way, l.to, len(copies)))
			continue
		}
		m := copies[0]
		ends[strings.TrimSuffix(fmt.Sprintf("%s (%s)", m.State, m.Reason), " ()")]++
		if wrong := errors.Join(l.checkEnd(m), l.checkPosts(m, posts)); wrong != nil {
			err = errors.Join(err, fmt.Errorf("%s (%s to %s, message %s): %w", l.token, l.way, l.to, m.ID, wrong))
		}
	}
	fmt.Printf("accepted: %s\nended: %s\n", tally(ways), tally(ends))
	if violations := s.slack.Violations(); len(violations) > 0 {
		err = errors.Join(err, fmt.Errorf("the bots broke Slack's rules: %q", violations))
	}
	return err
}

func (l letter) checkEnd(m message.Message) error {
	switch {
	case m.To != l.to:
		return errors.New("it went to " + m.To)
	case unended(m):
		return fmt.Errorf("it is still %s", m.State)
	case m.State == message.Answered && m.Reply != l.token.answer():
		return fmt.Errorf("its answer is %q", m.Reply)
	case m.State != message.Answered && m.Reason == "":
		return fmt.Errorf("it is %s with no reason", m.State)
	}
	return nil
}

// checkPosts expects a job's answer in the owner's direct messages, and that of `send` in no chat.
func (l letter) checkPosts(m message.Message, posts []fakechat.Post) error {
	var answers, ends, want int
	for _, post := range posts {
		isAnswer := strings.Contains(post.Text, l.token.answer())
		if isAnswer {
			answers++
		}
		if post.Thread == l.thread && post.Bot == l.to && (isAnswer || strings.Contains(post.Text, fmt.Sprintf("No answer (%s): ", m.State))) {
			ends++
		}
	}
	if m.State == message.Answered && l.way != byCLI {
		want = 1
	}
	switch {
	case answers != want:
		return fmt.Errorf("its answer was posted %d times, not %d", answers, want)
	case l.way == bySlack && ends != 1:
		return fmt.Errorf("its thread has its end %d times", ends)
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
