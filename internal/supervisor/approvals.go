package supervisor

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/control"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
)

const firstReportLimit = 3 * time.Second

// Approvals lists the open requests and the standing rules of all personas.
func (s *Supervisor) Approvals() control.Approvals {
	all := control.Approvals{Requests: []control.Request{}, Rules: []control.Rule{}}
	for _, name := range s.Config().Names() {
		l := s.loopOf(name)
		// A loop that has just started lists nothing until its first report.
		l.awaitReport(s.lifetime, firstReportLimit, func(r *report) bool { return !r.at.IsZero() })
		published := l.published.Load()
		for _, request := range published.requests {
			all.Requests = append(all.Requests, control.Request{Persona: name, Request: request.Request, Since: request.At})
		}
		for _, rule := range published.rules {
			all.Rules = append(all.Rules, control.Rule{Persona: name, Rule: rule})
		}
	}
	return all
}

// Decide gives an owner's reply to an open request. by is the owner's name.
// It asks only the loop that has the request, so that another persona's trouble cannot hold it up.
func (s *Supervisor) Decide(ctx context.Context, by string, reply approval.Reply) (control.Done, error) {
	hasRequest := func(l *loop) bool { return indexOfRequest(l.published.Load().requests, reply.Request) >= 0 }
	isLoading := func(l *loop) bool { return l.published.Load().at.IsZero() }
	began := s.Now()
	for {
		loops := s.allLoops()
		// A loop that has just started lists its requests only with its first report.
		mayYetAppear := slices.ContainsFunc(loops, isLoading)
		if i := slices.IndexFunc(loops, hasRequest); i >= 0 {
			return ask(ctx, loops[i], decideRequest{by: by, reply: reply})
		}
		if !mayYetAppear || s.Now().Sub(began) > requestLimit || ctx.Err() != nil {
			return control.Done{}, errNotOpen(reply.Request)
		}
		time.Sleep(reportInterval)
	}
}

func indexOfRequest(requests []persona.Request, id string) int {
	return slices.IndexFunc(requests, func(request persona.Request) bool { return request.ID == id })
}

func errNotOpen(id string) error {
	return control.UsageError(fmt.Errorf("no request %q is open: it has had its answer, or has lapsed", id))
}

type decideRequest struct {
	by    string
	reply approval.Reply
}

func (r decideRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	open := l.State.OpenRequests()
	i := indexOfRequest(open, r.reply.Request)
	if i < 0 {
		return control.Done{}, errNotOpen(r.reply.Request)
	}
	decision, err := open[i].Apply(open[i].Decision, r.reply, r.by)
	if err != nil {
		return control.Done{}, control.UsageError(err)
	}
	var done control.Done
	// An answer that was a chat message gets no note: the switchboard would read one as a refusal, and itself says what is still open.
	if decision.Verdict == approval.Open && r.reply.Source == "" {
		done.Note = approval.StillOpen
	}
	l.captureSoon()
	return done, l.apply(ctx, persona.Decided{Request: r.reply.Request, Decision: decision})
}

// RemoveRule has a persona ask again for what a standing rule has allowed.
func (s *Supervisor) RemoveRule(ctx context.Context, rule control.Rule) error {
	l, err := s.configuredLoop(rule.Persona)
	if err != nil {
		return err
	}
	_, err = ask(ctx, l, removeRuleRequest{rule: rule.Rule})
	return err
}

type removeRuleRequest struct{ rule string }

func (r removeRuleRequest) perform(ctx context.Context, l *loop) (control.Done, error) {
	if !slices.Contains(l.State.Always, r.rule) {
		return control.Done{}, control.UsageError(fmt.Errorf("%s has no rule %q: `pantheon approvals` lists them", l.name, r.rule))
	}
	return control.Done{}, l.apply(ctx, persona.RuleRemoved{Rule: r.rule})
}

// writeApprovals updates approvals.json, from which a waiting hook reads its decision.
func (l *loop) writeApprovals() error {
	approvals := l.State.ApprovalState()
	if reflect.DeepEqual(approvals, l.approvals) {
		return nil
	}
	if err := l.folder.Approvals().Write(approvals); err != nil {
		return err
	}
	l.approvals = approvals
	return nil
}

// endedHooks returns the hooks that no longer wait for the decision on their request.
func (l *loop) endedHooks() []agent.Process {
	var ended []agent.Process
	for _, request := range l.State.Requests {
		if !proc.ID(request.Hook).Alive() {
			ended = append(ended, request.Hook)
		}
	}
	return ended
}
