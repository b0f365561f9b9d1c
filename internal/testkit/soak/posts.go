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
	service channel
}

// spot is a message in a chat.
type spot struct {
	service     channel
	channel, id string
}

// postIndex finds posts without a search through all of them.
type postIndex struct {
	naming map[token][]post // the posts that have a letter's answer or passage
	under  map[spot][]post  // the posts that reply to a message
}

func (s *soak) indexPosts() postIndex {
	index := postIndex{naming: map[token][]post{}, under: map[spot][]post{}}
	for service, r := range s.rooms {
		for _, made := range r.Posts() {
			p := post{made, service}
			parent := spot{service, p.Channel, cmp.Or(p.ReplyTo, p.Thread)}
			index.under[parent] = append(index.under[parent], p)
			named := map[token]bool{}
			for _, l := range s.ledger.namedIn(p.Text) {
				named[l.token] = strings.Contains(p.Text, l.token.answer()) || strings.Contains(p.Text, l.token.passage())
			}
			for t, isAnswer := range named {
				if isAnswer {
					index.naming[t] = append(index.naming[t], p)
				}
			}
		}
	}
	return index
}

// countWith counts the posts that contain text. Telegram cannot be asked whether it has taken a post, so after a crash
// a bot may post it again with a mark. If only marked ones are there, they count as one.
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

// checkPostedAnswer checks the posts of an answered letter, whose turn opener has opened.
func (a audit) checkPostedAnswer(l, opener *letter) error {
	posts := a.posts.naming[l.token]
	if l.via == byCLI {
		return a.checkPlaces(l, opener)
	}
	if count := countWith(posts, l.token.answer()); count != 1 {
		return fmt.Errorf("its answer was posted %d times", count)
	}
	if l.isLong && countWith(posts, l.token.passage()) == 0 {
		return errors.New("its answer was posted without its passage")
	}
	return a.checkPlaces(l, opener)
}

// checkPostedReason expects a notice under a letter in a chat that has no answer, unless its sender has taken it back.
func (a audit) checkPostedReason(l, opener *letter, m message.Message) error {
	if l.inChat() && m.State != message.Cancelled && opener.afterthought != deletes {
		notices := a.posts.under[spot{l.via, opener.chatChannel, opener.chatID}]
		if count := countWith(notices, fmt.Sprintf("(%s): ", m.State)); count != 1 {
			return fmt.Errorf("its reason was posted %d times", count)
		}
	}
	return a.checkPlaces(l, opener)
}

// checkPlaces fails if anything of a letter's answer is where its sender has not asked.
func (a audit) checkPlaces(l, opener *letter) error {
	isInPlace := func(p post) bool {
		switch {
		case p.Bot != l.to || l.via == byCLI:
			return false
		case l.via == byJob:
			return p.service == bySlack && p.Channel == a.rooms[bySlack].direct(owner, l.to)
		case p.service != l.via:
			return false
		case opener.afterthought == deletes && p.Channel == a.rooms[bySlack].direct(l.from, l.to):
			return true
		}
		return p.Channel == l.chatChannel && (l.via == byTelegram || p.Thread == opener.chatID)
	}
	posts := a.posts.naming[l.token]
	if at := slices.IndexFunc(posts, func(p post) bool { return !isInPlace(p) }); at >= 0 {
		return fmt.Errorf("%s posted its answer on %s in %s, thread %q", posts[at].Bot, posts[at].service, posts[at].Channel, posts[at].Thread)
	}
	return nil
}
