package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/message"
	"pantheon/internal/testkit/fakechat"
)

// post is what a bot has posted on a service.
type post struct {
	fakechat.Post
	service transport
}

// chatMessageKey identifies a message in a chat.
type chatMessageKey struct {
	service     transport
	channel, id string
}

// postIndex finds posts without a search through all of them.
type postIndex struct {
	byToken  map[token][]post          // the posts that have a message's answer or passage
	byParent map[chatMessageKey][]post // the posts that reply to a message
}

func (s *soak) indexPosts() postIndex {
	index := postIndex{byToken: map[token][]post{}, byParent: map[chatMessageKey][]post{}}
	for service, chat := range s.chats {
		// On Telegram, only the first part of a long post is a reply. The other parts follow it in the same channel.
		type botInChannel struct{ bot, channel string }
		lastRepliedTo := map[botInChannel]string{}
		for _, made := range chat.Posts() {
			p := post{made, service}
			poster := botInChannel{p.Bot, p.Channel}
			lastRepliedTo[poster] = cmp.Or(p.ReplyTo, lastRepliedTo[poster])
			parent := chatMessageKey{service, p.Channel, cmp.Or(p.Thread, lastRepliedTo[poster])}
			index.byParent[parent] = append(index.byParent[parent], p)
			hasAnswer := map[token]bool{}
			for _, sent := range s.sentLog.namedIn(p.Text) {
				hasAnswer[sent.token] = strings.Contains(p.Text, sent.token.answer()) || strings.Contains(p.Text, sent.token.passage())
			}
			for t, isAnswer := range hasAnswer {
				if isAnswer {
					index.byToken[t] = append(index.byToken[t], p)
				}
			}
		}
	}
	return index
}

// countWith counts the posts that contain text. Telegram cannot be asked whether it has taken a post, so after a crash
// a bot may post it again, marked as a possible repeat. Marked posts count only if there is no unmarked one, and then as one.
func countWith(posts []post, text string) int {
	var unmarked, marked int
	for _, p := range posts {
		switch {
		case !strings.Contains(p.Text, text):
		case p.service == byTelegram && strings.HasPrefix(p.Text, "(possible repeat)"):
			marked++
		default:
			unmarked++
		}
	}
	return max(unmarked, min(marked, 1))
}

// checkPostedAnswer checks the posts of an answered message. opener is the message that opened its turn.
func (a audit) checkPostedAnswer(sent, opener *testMessage) error {
	posts := a.posts.byToken[sent.token]
	if sent.via == byCLI {
		return a.checkPlaces(sent, opener)
	}
	if count := countWith(posts, sent.token.answer()); count != 1 {
		return fmt.Errorf("its answer was posted %d times", count)
	}
	if sent.isLong && countWith(posts, sent.token.passage()) == 0 {
		return errors.New("its answer was posted without its passage")
	}
	return a.checkPlaces(sent, opener)
}

// checkPostedReason expects one notice in reply to a chat message that got no answer, unless its sender has taken it back.
func (a audit) checkPostedReason(sent, opener *testMessage, m message.Message) error {
	if sent.inChat() && m.State != message.Cancelled && opener.afterthought != deletes {
		notices := a.posts.byParent[chatMessageKey{sent.via, opener.chatChannel, opener.chatID}]
		if count := countWith(notices, fmt.Sprintf("(%s): ", m.State)); count != 1 {
			return fmt.Errorf("its reason was posted %d times", count)
		}
	}
	return a.checkPlaces(sent, opener)
}

// checkPlaces fails if any part of a message's answer was posted by the wrong bot, or anywhere but where it was asked for.
func (a audit) checkPlaces(sent, opener *testMessage) error {
	for _, p := range a.posts.byToken[sent.token] {
		openers := []*testMessage{opener}
		if !strings.Contains(p.Text, sent.token.answer()) {
			// A passage may come from an earlier try that was cut off, and that another of the sender's messages had opened.
			openers = append(openers, a.model.triedWith[sent.token]...)
		}
		if !slices.ContainsFunc(openers, func(opener *testMessage) bool { return a.isInPlace(p, sent, opener) }) {
			return fmt.Errorf("%s posted its answer on %s in %s, thread %q", p.Bot, p.service, p.Channel, p.Thread)
		}
	}
	return nil
}

// isInPlace reports whether p is where a turn that opener has opened must post its answer to sent.
func (a audit) isInPlace(p post, sent, opener *testMessage) bool {
	switch {
	case p.Bot != sent.to || sent.via == byCLI || opener.speaker != sent.speaker:
		return false
	case sent.via == byJob:
		return p.service == bySlack && p.Channel == a.chats[bySlack].direct(owner, sent.to)
	case p.service != sent.via:
		return false
	case opener.afterthought == deletes && p.Channel == a.chats[bySlack].direct(sent.from, sent.to):
		return true // the answer to a deleted message goes to its sender's direct messages
	}
	return p.Channel == sent.chatChannel && (sent.via == byTelegram || p.Thread == opener.chatID)
}
