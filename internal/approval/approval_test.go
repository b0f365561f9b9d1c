package approval_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/approval"
)

var (
	shellCommand = approval.Request{ID: "r1", Tool: "Bash", Input: "make test", Rule: "Bash(make test)"}
	twoQuestions = approval.Request{ID: "r2", Questions: []approval.Question{
		{Text: "Which day?", Options: []approval.Option{{Label: "월요일"}, {Label: "화요일"}}},
		{Text: "Which room?", Options: []approval.Option{{Label: "Large"}}},
	}}
)

func TestAReplyThatDoesNotFitDecidesNothing(t *testing.T) {
	for refusal, c := range map[string]struct {
		request approval.Request
		reply   approval.Reply
	}{
		"only at the pane": {approval.Request{Partial: true}, approval.Reply{Verdict: approval.Allow}},
		"only this once":   {approval.Request{}, approval.Reply{Verdict: approval.Always}},
		"no wider rule":    {shellCommand, approval.Reply{Verdict: approval.Always, Wider: true}},
		"is no question":   {shellCommand, approval.Reply{Answers: []string{"yes"}}},
		"approve it or":    {shellCommand, approval.Reply{Verdict: approval.TimedOut}},
		"needs an answer":  {twoQuestions, approval.Reply{Verdict: approval.Allow, Question: 1, Option: 3}},
		"fewer questions":  {twoQuestions, approval.Reply{Answers: []string{"a", "b", "c"}}},
	} {
		decision, err := c.request.Apply(approval.Decision{}, c.reply, "owner")
		require.ErrorContains(t, err, refusal)
		assert.Zero(t, decision, refusal)
	}
}

func TestQuestionsStayOpenUntilEachHasItsFirstAnswer(t *testing.T) {
	decision, err := twoQuestions.Apply(approval.Decision{}, approval.Reply{Question: 2, Option: 1}, "owner")
	require.NoError(t, err)
	assert.Equal(t, approval.Open, decision.Verdict)

	_, err = twoQuestions.Apply(decision, approval.Reply{Question: 2, Option: 1}, "owner")
	require.ErrorContains(t, err, "has its answer already: Large")

	decision, err = twoQuestions.Apply(decision, approval.Reply{Answers: []string{" 수요일 "}}, "owner")
	require.NoError(t, err)
	assert.Equal(t, approval.Decision{Verdict: approval.Allow, By: "owner", Answers: []string{"수요일", "Large"}}, decision)
}

func TestEveryButtonCarriesAReplyThatFits(t *testing.T) {
	for want, request := range map[string]approval.Request{
		"Allow Deny Always for pm":           shellCommand,
		"월요일 화요일 Large":                      twoQuestions,
		"Allow Deny Always with this prefix": {ID: "r4", Tool: "Bash", WiderRule: approval.PrefixRule("git commit")},
		"Deny":                               {ID: "r3", Tool: "Write", Partial: true, Rule: "Write"},
	} {
		var labels []string
		for _, prompt := range request.Prompts("pm") {
			for _, button := range prompt.Buttons {
				labels = append(labels, button.Label)
				reply, ok := approval.ParseValue(button.Value)
				require.True(t, ok)
				assert.LessOrEqual(t, len(button.Value), 64, "Telegram's limit")
				assert.Equal(t, request.ID, reply.Request)
				_, err := request.Apply(approval.Decision{}, reply, "owner")
				require.NoError(t, err, button.Label)
			}
		}
		assert.Equal(t, want, strings.Join(labels, " "))
	}
}

func TestAnInputCannotLeaveItsFenceOrHideText(t *testing.T) {
	fenced := approval.Fence("echo ```\u202erm -rf")
	assert.True(t, strings.HasPrefix(fenced, "````\n"), fenced)
	assert.NotContains(t, fenced, "\u202e")
	assert.Contains(t, strings.ToLower(fenced), "202e")
}

func TestWordsAnswerTheQuestionThatTheyName(t *testing.T) {
	reply := approval.Reply{Question: 2, Answers: []string{"the small one"}, Source: "key"}
	decision, err := twoQuestions.Apply(approval.Decision{}, reply, "owner")
	require.NoError(t, err)
	assert.Equal(t, approval.Decision{By: "owner", Answers: []string{"", "the small one"}, Sources: []string{"", "key"}}, decision)

	_, err = twoQuestions.Apply(decision, reply, "owner")
	require.ErrorContains(t, err, "has its answer already")
}

func TestEachAlwaysButtonSavesItsOwnRule(t *testing.T) {
	request := shellCommand
	request.WiderRule = approval.PrefixRule("make")
	for value, want := range map[string]string{"r1:allow:0:0": "", "r1:always:0:0": "Bash(make test)", "r1:always:0:0:wider": "Bash:prefix(make)"} {
		reply, ok := approval.ParseValue(value)
		require.True(t, ok)
		decision, err := request.Apply(approval.Decision{}, reply, "owner")
		require.NoError(t, err)
		assert.Equal(t, want, request.RuleSavedBy(decision))
	}
}

func TestRedactionReachesAllThatIsShown(t *testing.T) {
	request := approval.Request{
		Tool: "Bash", Input: "hunter2", Rule: "Bash(hunter2)", WiderRule: approval.PrefixRule("hunter2"),
		Display: &approval.Display{Target: "hunter2", Claim: "hunter2", Blocks: []approval.Block{{Text: "hunter2"}}},
	}
	request.Redact(strings.NewReplacer("hunter2", "KEY").Replace)
	assert.Equal(t, approval.Request{
		Tool: "Bash", Input: "KEY", Display: &approval.Display{Target: "KEY", Claim: "KEY", Blocks: []approval.Block{{Text: "KEY"}}},
	}, request)
}
