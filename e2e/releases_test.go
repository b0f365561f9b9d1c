package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
)

// release is a version of Pantheon that people run.
type release struct {
	commit string
	// claudeVersion is the Claude Code that the release pinned. A later one may open a dialog that the release cannot answer.
	claudeVersion string
}

// releases are the versions whose running sessions, and whose homes, the checkout must be able to take over.
var releases = []release{
	{commit: "41f0b84", claudeVersion: "2.1.328"},
}

// retryMark is in the header of a message whose earlier try was cut off.
const retryMark = "may be half done"

// programs returns the paths of the release's own build and of its Claude Code. Both stay in the tools' cache.
func (r release) programs(t *testing.T) (pantheon, claude string) {
	t.Helper()
	_, err := inCheckout(`git cat-file -e "$1^{commit}"`, r.commit)
	require.NoError(t, err, "this test builds release %s from git's history, which lacks that commit: "+
		"run it in a full clone (`git fetch --unshallow` completes a shallow one)", r.commit)
	// The program is moved into place when it is whole, because another test may be building it too.
	pantheon, err = inCheckout(`set -o pipefail
		program=$cache/pantheon-$1/pantheon
		if [ ! -x "$program" ]; then
			mkdir -p "$(dirname "$program")"
			work=$(mktemp -d "$cache/build.XXXXXX")
			trap 'rm -rf "$work"' EXIT
			git archive "$1" | tar -xf - -C "$work"
			go build -C "$work" -buildvcs=false -o pantheon ./cmd/pantheon
			mv "$work/pantheon" "$program"
		fi
		echo "$program"`, r.commit)
	require.NoError(t, err, "build release %s", r.commit)
	claude, err = inCheckout(`claude_version=$1; get_claude >&2; echo "$claude"`, r.claudeVersion)
	require.NoError(t, err, "get Claude Code %s", r.claudeVersion)
	return pantheon, claude
}

// tries returns the first model request of each turn that a message has opened.
// It goes by the message's header, since a later prompt may recall the message's text.
func (w *world) tries(id string) []scripted.Request {
	return w.turns(message.HeaderStart(message.ID(id)))
}

func (w *world) awaitTry(id string) {
	w.t.Helper()
	w.awaitTurn(message.HeaderStart(message.ID(id)))
}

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

func (w *world) openRequests() []control.Request {
	w.t.Helper()
	return decode[control.Approvals](w, w.ok("approvals", "--json")).Requests
}

// deploy is a directive whose command needs an approval in the default permission mode.
const deploy = "RUN bash deploy.sh"

// writeDeployScript writes the script that deploy runs, and returns a function that counts its runs.
func (w *world) writeDeployScript() (runs func() int) {
	w.write(filepath.Join(w.Project, "deploy.sh"), "echo deployed >> ~/deployments\n")
	return func() int { return strings.Count(w.read(filepath.Join(w.User, "deployments")), "\n") }
}

// mayStartTask is the key that lets a persona's startTask through without an approval.
const mayStartTask = `tools.allow = ["Bash(bash task.sh)"]`

// startTask leaves a persona with a background task, which runs until finishTask.
func (w *world) startTask(name string) sent {
	w.t.Helper()
	w.write(filepath.Join(w.Project, "task.sh"), "until [ -e ~/task-may-end ]; do sleep 0.1; done\n")
	task := w.sendFor(name, "the task has begun", `TOOL Bash {"command":"bash task.sh","run_in_background":true}`)
	require.Equal(w.t, task.Answer, w.awaitEnd(task.ID).Reply)
	return task
}

func (w *world) finishTask() { w.write(filepath.Join(w.User, "task-may-end"), "") }
