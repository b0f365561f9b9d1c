package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/persona"
)

const sideQuestionLimit = 2 * time.Minute

// AskAside has a persona's model answer a question from a copy of a thread's conversation, without tools.
func (s *Supervisor) AskAside(ctx context.Context, name, thread, question string) (string, error) {
	l, err := s.configuredLoop(name)
	if err != nil {
		return "", err
	}
	answers := make(chan persona.AnsweredAside, 1)
	if _, err := ask(ctx, l, sideRequest{thread: thread, question: question, answers: answers}); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, sideQuestionLimit, errors.New(name+" gave no answer within two minutes"))
	defer cancel()
	select {
	case answered := <-answers:
		if answered.Refusal != "" {
			return "", fmt.Errorf("%s could not answer that (%s)", name, answered.Refusal)
		}
		return answered.Answer, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

type sideRequest struct {
	thread, question string
	answers          chan<- persona.AnsweredAside // with room for the one answer
}

func (r sideRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	if why := l.State.WhyNoSideQuestion(r.thread); why != "" {
		return control.Done{}, control.UsageError(fmt.Errorf("%s cannot take a side question: %s", l.name, why))
	}
	l.sideAskers.newest = r.answers
	return control.Done{}, l.apply(ctx, persona.SideQuestionAsked{Text: r.question})
}

// sideAskers are the callers who wait for the answers to side questions.
type sideAskers struct {
	newest    chan<- persona.AnsweredAside // its request has no id yet
	byRequest map[int]chan<- persona.AnsweredAside
}

func (l *loop) askAside(question persona.AskAside) {
	if l.sideAskers.byRequest == nil {
		l.sideAskers.byRequest = map[int]chan<- persona.AnsweredAside{}
	}
	l.sideAskers.byRequest[question.Request] = l.sideAskers.newest
	prompt := "An owner asks this on the side. Answer at once and briefly, from what you know so far. You have no tools for it, " +
		"and your work goes on without it.\n\n" + question.Text
	l.mod.offer(l.State.Launch, agent.ModRequest{ID: question.Request, Kind: agent.AskFork, Text: prompt})
}

func (l *loop) passOnSideAnswer(answered persona.AnsweredAside) {
	if asker := l.sideAskers.byRequest[answered.Request]; asker != nil {
		asker <- answered
		delete(l.sideAskers.byRequest, answered.Request)
	}
}
