package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
)

// send queues a message, and returns its id.
func (w *world) send(to string, lines ...string) string {
	w.t.Helper()
	return w.ok("send", to, strings.Join(lines, "\n"))
}

// ask sends a message, and returns its answer.
func (w *world) ask(to string, lines ...string) string {
	w.t.Helper()
	return w.ok("send", to, strings.Join(lines, "\n"), "--wait")
}

// record is an entry of `pantheon messages --json`.
type record struct {
	ID, To, From, Role, State, Text, Reply, Reason, Said string
	FollowUps                                            []struct{ Kind, State, Reply, Reason string } `json:"follow_ups"`
	Steps                                                []struct{ Text string }
}

func (w *world) messages() []record {
	w.t.Helper()
	return decode[[]record](w, w.ok("messages", "--json"))
}

func (w *world) message(id string) record {
	w.t.Helper()
	return decode[[]record](w, w.ok("messages", id, "--json"))[0]
}

// steps returns the steps that a message has been through, such as "[{queued} {submitted}]".
func (w *world) steps(id string) string { return fmt.Sprint(w.message(id).Steps) }

// sent is a message, with the answer that its text has the model give.
type sent struct {
	ID     string `json:"id"`
	Answer string `json:"answer"`
}

// sendFor sends a message that has the model follow the directives and then give the answer.
func (w *world) sendFor(to, answer string, directives ...string) sent {
	w.t.Helper()
	text := strings.Join(append(directives, "SAY "+answer), "\n")
	// Without --from, a recorded home would hold the name of whoever recorded it.
	return sent{ID: w.ok("send", to, text, "--from", "release"), Answer: answer}
}

// retryMark is in the header of a message whose earlier try was cut off.
const retryMark = "may be half done"

// checkAnsweredOnceInOrder waits for the messages' answers. Each message must have opened one turn, which was not
// marked as a retry, and which came after the turn of the message before it.
func (w *world) checkAnsweredOnceInOrder(messages ...sent) {
	w.t.Helper()
	var turns []scripted.Request
	for _, m := range messages {
		assert.Equal(w.t, m.Answer, w.awaitEnd(m.ID).Reply)
		tries := w.tries(m.ID)
		require.Len(w.t, tries, 1, "turns of the message that is answered with %q", m.Answer)
		assert.NotContains(w.t, tries[0].Turn().Prompt, retryMark)
		turns = append(turns, tries[0])
	}
	inOrder := slices.IsSortedFunc(turns, func(a, b scripted.Request) int { return a.At.Compare(b.At) })
	assert.True(w.t, inOrder, "the turns did not come in this order: %+v", messages)
}

// openRequests returns the requests for permission that wait for an owner.
func (w *world) openRequests() []control.Request {
	w.t.Helper()
	return decode[control.Approvals](w, w.ok("approvals", "--json")).Requests
}
