package store

import (
	"cmp"
	"context"
	"slices"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

// postRequest queues the posts that put a question or a request for permission to an owner.
func (t *tx) postRequest(name string, asked persona.Asked) {
	to := t.addresseeOf(asked.Serves)
	if to.Origin.Route == message.ToReport {
		row := t.sql.QueryRowContext(t.ctx, "SELECT EXISTS (SELECT 1 FROM messages WHERE scope = ? AND sender_role = ?)", to.Scope, message.Owner)
		t.err = cmp.Or(t.err, row.Scan(&to.OwnerSpokeInScope))
	}
	post := chat.Post{Place: message.Origin{Route: message.ToReport, Address: asked.ReportTo}.Place()}
	if to.SeesRequests() {
		post = chat.Post{Place: to.Origin.Place(), ReplyTo: to.chatID}
	}
	for _, prompt := range asked.Request.Prompts(name) {
		post.Text = prompt.Text
		if to.SeesRequests() && to.From.Role == message.Guest && len(prompt.Buttons) > 0 {
			post.Text += "\n\nThis is for an owner to answer."
		}
		post.Buttons = prompt.Buttons
		t.enqueuePost(OutboundPost{Kind: Ask, Persona: name, Message: asked.Serves, Request: asked.Request.ID, Post: post})
	}
	what := "for permission to use " + asked.Request.Tool
	if asked.Request.IsQuestion() {
		what = "a question"
	}
	t.step(asked.Serves, "asked "+what+", as request "+asked.Request.ID)
}

// settle closes a request in the chat. It drops the prompts that are certainly unsent, and removes the buttons from the others.
func (t *tx) settle(settled persona.Settled) {
	id := settled.Request.ID
	outcome := settled.Request.Outcome(settled.Decision)
	t.exec("UPDATE sayings SET state = ? WHERE request = ? AND state = ? AND part = 0 AND NOT unsure", Dropped, id, Pending)
	prompts, err := collect(t.ctx, t.sql, outboundFields, selectOutbound+"WHERE request = ? AND request != '' AND state IN (?, ?) ORDER BY seq", id, Pending, Posted)
	t.err = cmp.Or(t.err, err)
	for i, prompt := range prompts {
		next := OutboundPost{Kind: Notice, Persona: prompt.Persona, Post: chat.Post{Place: prompt.Place, ReplyTo: prompt.ReplyTo}}
		if len(prompt.Buttons) > 0 {
			edit := next
			edit.ID = outcomePostID(prompt, settled.Decision)
			edit.Replaces = prompt.ID
			edit.Text = prompt.Text + "\n\n" + message.Notice(outcome)
			t.enqueuePost(edit)
		}
		if i == len(prompts)-1 {
			t.step(prompt.Message, "request "+id+": "+outcome)
			// An edit notifies nobody, so a timeout also gets a post of its own.
			if settled.Decision.Verdict == approval.TimedOut {
				next.Text = message.Notice(lapseNotice(prompt.Persona, settled))
				t.enqueuePost(next)
			}
		}
	}
}

func lapseNotice(name string, settled persona.Settled) string {
	what := "request to use " + settled.Request.Tool
	if settled.Request.IsQuestion() {
		what = "question"
	}
	return name + "'s " + what + " has lapsed. " + settled.Request.Outcome(settled.Decision) + " Write to " + name + " if you want it to try again."
}

// answerPostPrefix, followed by the key of a chat message, is the id of the post that shows that message as the answer
// to a question. The post outlives the request, so IsAnswer still recognises the message if it is edited later.
const answerPostPrefix = "answer:"

// outcomePostID returns the id of the post that replaces a prompt's buttons, or "" if any id will do.
func outcomePostID(prompt OutboundPost, decision approval.Decision) string {
	question := questionOf(prompt)
	if question < 1 || question > len(decision.Sources) || decision.Sources[question-1] == "" {
		return ""
	}
	return answerPostPrefix + decision.Sources[question-1]
}

// questionOf returns the number, from 1, of the question that a post with buttons asks. It is 0 for a request for permission.
func questionOf(prompt OutboundPost) int {
	reply, _ := approval.ParseValue(prompt.Buttons[0].Value) // Prompts has written it
	return reply.Question
}

// OpenPrompt is a post with buttons whose request still waits for an owner.
type OpenPrompt struct {
	Post OutboundPost
	// Persona is the one that asks. The post may be by another's bot.
	Persona  string
	Request  approval.Request
	Decision approval.Decision // the answers so far
	// Question counts from 1, and is 0 for a request for permission.
	Question int
}

// AwaitsWords reports whether the post asks a question that has no answer yet.
func (p OpenPrompt) AwaitsWords() bool { return p.Question > 0 && !p.Decision.HasAnswer(p.Question) }

// heldRequest is a request in a persona's checkpoint.
type heldRequest struct {
	persona string
	request persona.Request
}

func (s *Store) heldRequests(ctx context.Context) ([]heldRequest, error) {
	fields := func(held *heldRequest) []any { return []any{&held.persona, document[persona.Request]{&held.request}} }
	return collect(ctx, s.db, fields, "SELECT name, r.value FROM personas, json_each(state, '$.requests') r WHERE r.type = 'object'")
}

// OpenPrompts returns the prompts of all open requests, oldest first, whether they are posted yet or not.
func (s *Store) OpenPrompts(ctx context.Context) ([]OpenPrompt, error) {
	all, err := s.heldRequests(ctx)
	slices.SortStableFunc(all, func(a, b heldRequest) int { return a.request.At.Compare(b.request.At) })
	var prompts []OpenPrompt
	for _, held := range all {
		if held.request.Decision.Verdict != approval.Open {
			continue
		}
		posts, err := collect(ctx, s.db, outboundFields,
			selectOutbound+"WHERE request = ? AND request != '' AND state IN (?, ?) ORDER BY seq", held.request.ID, Pending, Posted)
		if err != nil {
			return nil, err
		}
		for _, post := range posts {
			if len(post.Buttons) > 0 {
				prompts = append(prompts, OpenPrompt{
					Post: post, Persona: held.persona, Request: held.request.Request, Decision: held.request.Decision, Question: questionOf(post),
				})
			}
		}
	}
	return prompts, err
}

// IsAnswer reports whether a persona has taken the chat message with this key as the answer to a question.
func (s *Store) IsAnswer(ctx context.Context, key string) (bool, error) {
	// The checkpoints are read first, because a request leaves them only after its outcome's post is stored.
	all, err := s.heldRequests(ctx)
	isHeld := slices.ContainsFunc(all, func(held heldRequest) bool { return slices.Contains(held.request.Decision.Sources, key) })
	if isHeld || err != nil {
		return isHeld, err
	}
	posts, err := collect(ctx, s.db, oneText, "SELECT id FROM sayings WHERE id = ?", answerPostPrefix+key)
	return len(posts) > 0, err
}
