package claude_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/agent/claude"
	"pantheon/internal/message"
)

// modReport parses an event of the mod's. details are the fields that the mod adds, as mod/hooks/protocol.ts has them.
func modReport(t *testing.T, hook, details string) agent.Event {
	t.Helper()
	const input = `{"hook_event_name": %q, "prompt_id": "turn", "last_assistant_message": "Done.", "mod": {"source": "load", "number": 4, %s}}`
	event, err := claude.Agent{}.ParseHook(fmt.Appendf(nil, input, hook, details))
	require.NoError(t, err)
	return event
}

func TestAModEventHasItsNumberAndNotTheReadersPID(t *testing.T) {
	t.Setenv("CLAUDE_PID", "123") // the watchdog may have been started from another session
	event := modReport(t, "UserPromptSubmit", `"hookResult": {}`)
	assert.Equal(t, agent.Prompted, event.Kind)
	assert.Equal(t, agent.ModEvent{Source: "load", Number: 4}, event.Mod)
	assert.Zero(t, event.PID)
}

func TestAStopIsFinalUnlessAHookOfTheUsersGoesOn(t *testing.T) {
	for hookResult, final := range map[string]bool{
		`{}`:                              true,
		`{"block": "run the tests"}`:      false,
		`{"block": ""}`:                   false,
		`{"additionalContext": ["more"]}`: false,
		`{"block": "run the tests", "preventContinuation": true}`: true,
	} {
		assert.Equal(t, final, modReport(t, "Stop", `"hookResult": `+hookResult).Final, hookResult)
	}
}

func TestAFaultIsFinalAndKeepsWhatWasWritten(t *testing.T) {
	event := modReport(t, "StopFailure", `"responses": [{"blocks": {"0": "Half an"}}]`)
	assert.Equal(t, agent.Faulted, event.Kind)
	assert.True(t, event.Final)
	assert.Equal(t, message.Final("Half an"), event.Written)
}

func TestAStopHasItsLastTextOnce(t *testing.T) {
	for _, details := range []string{
		`"responses": [{"blocks": {"0": "Done."}, "answer": "Done.", "stopReason": "end_turn"}]`,
		`"responses": []`,
		`"hookResult": {}`, // the mod was loaded in the middle of the turn
	} {
		assert.Equal(t, message.Final("Done."), modReport(t, "Stop", details).Written, details)
	}
}

func TestABlockedPromptGivesTheHooksReason(t *testing.T) {
	for _, hookResult := range []string{`{"block": "no secrets"}`, `{"preventContinuation": true, "stopReason": "no secrets"}`} {
		event := modReport(t, "PromptBlocked", `"hookResult": `+hookResult)
		assert.Equal(t, agent.Blocked, event.Kind, hookResult)
		assert.Equal(t, "no secrets", event.Text, hookResult)
	}
}

func TestAPromptThatIsBlockedDuringATurnDoesNotEndIt(t *testing.T) {
	assert.Equal(t, agent.Nothing, modReport(t, "PromptBlocked", `"hookResult": {"block": "no"}, "responses": []`).Kind)
}

func TestATurnsEndSaysWhetherItFailedAndHowFullTheContextIs(t *testing.T) {
	for ending, failed := range map[string]bool{"answer": false, "aborted": false, "error": true} {
		event := modReport(t, "TurnEnded", fmt.Sprintf(`"ending": %q, "usage": {"context": {"tokens": 900, "window": 2000}}`, ending))
		assert.Equal(t, agent.Ended, event.Kind)
		assert.Equal(t, failed, event.Failed, ending)
		assert.Equal(t, agent.ContextSize{Tokens: 900, Window: 2000}, event.ContextSize)
	}
}

func TestATurnsEndSaysWhetherTheModelHasFinished(t *testing.T) {
	for details, hasFinished := range map[string]bool{
		`"ending": "answer", "responses": [{"stopReason": "tool_use"}, {"stopReason": "end_turn"}]`: true,
		`"ending": "answer", "responses": [{"stopReason": "tool_use"}]`:                             false,
		`"ending": "answer", "responses": []`:                                                       false,
		`"ending": "aborted", "responses": [{"stopReason": "end_turn"}]`:                            false,
	} {
		assert.Equal(t, hasFinished, modReport(t, "TurnEnded", details).ModelEnded, details)
	}
}

func TestARequestsEndHasTextOnlyIfItWasRefused(t *testing.T) {
	done := modReport(t, "RequestEnded", `"request": 7`)
	assert.Equal(t, agent.RequestEnded, done.Kind)
	assert.Equal(t, 7, done.ModRequest)
	assert.Empty(t, done.Text)
	assert.Equal(t, "interrupted", modReport(t, "RequestEnded", `"request": 7, "refusal": "interrupted"`).Text)
}

func TestResponsesBecomePassages(t *testing.T) {
	for name, c := range map[string]struct {
		responses string
		want      message.Written
	}{
		"blocks keep their order and get an empty line": {
			`{"blocks": {"10": "Three.", "0": "One.", "2": "Two."}, "answer": "One.\nTwo.\nThree.", "stopReason": "end_turn"}`,
			message.Final("One.\n\nTwo.\n\nThree."),
		},
		"text before a tool call is earlier text": {
			`{"blocks": {"0": "Looking."}, "answer": "Looking.", "callsTool": true, "stopReason": "tool_use"},
			 {"blocks": {"0": "Found."}, "answer": "Found.", "stopReason": "end_turn"}`,
			message.Written{{Text: "Looking.", Earlier: true}, {Text: "Found."}},
		},
		"a response that ran into the limit is joined to the next": {
			`{"blocks": {"0": "A long sen"}, "answer": "A long sen", "stopReason": "max_tokens"},
			 {"blocks": {"0": "tence."}, "answer": "tence.", "stopReason": "end_turn"}`,
			message.Final("A long sentence."),
		},
		"a broken response gives way to its repetition": {
			`{"blocks": {"0": "Bro"}}, {"blocks": {"0": "Whole."}, "answer": "Whole.", "stopReason": "end_turn"}`,
			message.Final("Whole."),
		},
		"a broken stream gives way to the answer": {
			`{"blocks": {"0": "BroWhole."}, "answer": "Whole.", "stopReason": "end_turn"}`,
			message.Final("Whole."),
		},
		"a last response that was cut off is kept": {`{"blocks": {"0": "Half an"}, "stopReason": null}`, message.Final("Half an")},
		"a response without text is no passage":    {`{"blocks": {}, "answer": "", "callsTool": true, "stopReason": "tool_use"}`, nil},
	} {
		assert.Equal(t, c.want, modReport(t, "TurnEnded", `"responses": [`+c.responses+`]`).Written, name)
	}
}
