package message_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/message"
)

var (
	report    = strings.Repeat("가", 301)
	list      = "1. 치과\n2. 은행\n3. 장보기"
	narration = "Let me look."
)

func earlier(text string) message.Passage { return message.Passage{Text: text, Earlier: true} }

func final(text string) message.Passage { return message.Passage{Text: text} }

func TestWhatEachReaderGetsOfATurn(t *testing.T) {
	longFinal := strings.Repeat("word ", 100)
	for name, c := range map[string]struct {
		written             message.Written
		script, person, job string
	}{
		"narration":               {message.Written{earlier(narration), final("It is on Thursday.")}, "It is on Thursday.", "It is on Thursday.", "It is on Thursday."},
		"longer than the final":   {message.Written{earlier("It is on Thursday."), final("Saved.")}, "Saved.", "It is on Thursday.\n\nSaved.", "It is on Thursday.\n\nSaved."},
		"long":                    {message.Written{earlier(report), final(longFinal)}, longFinal, report + "\n\n" + longFinal, report + "\n\n" + longFinal},
		"a short list":            {message.Written{earlier(list), final(longFinal)}, longFinal, list + "\n\n" + longFinal, list + "\n\n" + longFinal},
		"no final text":           {message.Written{earlier("Thursday.")}, "Thursday.", "Thursday.", "Thursday."},
		"two endings":             {message.Written{final("One."), final("Two.")}, "One.\n\nTwo.", "One.\n\nTwo.", "One.\n\nTwo."},
		"a repeat":                {message.Written{earlier(list), final(list)}, list, list, list},
		"silence after an answer": {message.Written{earlier(narration), earlier(list), final(message.Silence)}, list, list, ""},
		"silence after narration": {message.Written{earlier(narration), final(message.Silence)}, "", "", ""},
		"silence after an ending": {message.Written{final("One."), final(message.Silence)}, "One.", "One.", "One."},
	} {
		outcome := c.written.Answer()
		assert.Equal(t, c.script, outcome.Reply, name)
		assert.Equal(t, c.person, outcome.WholeAnswer(), name)
		assert.Equal(t, c.job, outcome.Unawaited().WholeAnswer(), name)
		assert.Equal(t, c.job == "", outcome.Unawaited().Silent(), name)
		for _, passage := range c.written {
			assert.Contains(t, outcome.Unawaited().Everything(), passage.Text, name)
		}
	}
}

func TestATurnWithoutTextIsNotSilence(t *testing.T) {
	outcome := message.Answer(" \n")
	assert.False(t, outcome.Silent())
	assert.Contains(t, outcome.Spoken(), "No answer: the turn ended without any text")
}

func TestATurnThatIsCutOffKeepsItsAnswerAndItsReason(t *testing.T) {
	stopped := message.Outcome{State: message.Interrupted, Reason: "it was stopped"}
	assert.Equal(t, list+"\n\n**Pantheon:** The turn ended early (interrupted): it was stopped.",
		message.Written{earlier(narration), earlier(list)}.CutOff(stopped).Spoken())
	assert.Equal(t, "**Pantheon:** No answer (interrupted): it was stopped.", message.Written{earlier(narration)}.CutOff(stopped).Spoken())
}

func TestARetryDeliversWhatTheCutOffTryWouldHave(t *testing.T) {
	first, second := strings.Repeat("a", 250), strings.Repeat("b", 280)
	written := message.Written{earlier(narration), earlier(first)}.ForRetry().Then(message.Final(second))
	assert.Equal(t, first+"\n\n"+second, written.Answer().WholeAnswer())
}
