package message_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/message"
)

var (
	toChat   = message.Origin{Route: message.ToChat, Address: "slack:C1"}
	toReport = message.Origin{Route: message.ToReport, Address: "slack:C1"}
)

func TestAFailureIsPostedOnlyWhereSomebodyNeedsIt(t *testing.T) {
	failure := message.Outcome{State: message.Failed, Reason: "the model failed"}
	for name, c := range map[string]struct {
		audience     message.Audience
		postsAnswer  bool
		postsFailure bool
	}{
		"a question in a chat":         {message.Audience{Origin: toChat}, true, true},
		"an overheard message":         {message.Audience{Origin: toChat, Overheard: true}, true, false},
		"a job":                        {message.Audience{Origin: toReport}, true, true},
		"a job that has failed before": {message.Audience{Origin: toReport, LastRunFailed: true}, true, false},
		"no chat":                      {message.Audience{}, false, false},
	} {
		assert.Equal(t, c.postsAnswer, c.audience.ChatText(message.Answer("Done.")) != "", name)
		assert.Equal(t, c.postsFailure, c.audience.ChatText(failure) != "", name)
	}
}

func TestARequestIsPutOnlyWhereAnOwnerCanAnswer(t *testing.T) {
	owner, guest := message.Sender{Role: message.Owner}, message.Sender{Role: message.Guest}
	private := message.PrivateScope("slack:U1")
	for name, c := range map[string]struct {
		audience message.Audience
		want     bool
	}{
		"a channel":                           {message.Audience{Origin: toChat, From: guest}, true},
		"an owner's direct messages":          {message.Audience{Origin: toChat, From: owner, Direct: true}, true},
		"a guest's direct messages":           {message.Audience{Origin: toChat, From: guest, Direct: true}, false},
		"an owner's job":                      {message.Audience{Origin: toReport, Scope: message.OwnerScope}, true},
		"a job from a guest's private place":  {message.Audience{Origin: toReport, Scope: private}, false},
		"a job from an owner's private place": {message.Audience{Origin: toReport, Scope: private, OwnerSpokeInScope: true}, true},
		"no chat":                             {message.Audience{From: owner}, false},
	} {
		assert.Equal(t, c.want, c.audience.SeesRequests(), name)
	}
}

func TestAJobsPostSaysWhichJobItIs(t *testing.T) {
	to := message.Audience{Origin: toReport, From: message.Sender{Role: message.Job, Name: "briefing"}, LastRunCancelled: true}
	assert.Equal(t, "**Job:** `briefing`\n\nDone.", to.ChatText(message.Answer("Done.")))
	assert.Contains(t, to.ChatText(message.Outcome{State: message.Failed}), "(Job: briefing)", "a pause hides no failure")
	assert.Empty(t, to.ChatText(message.Outcome{State: message.Cancelled}))
}
