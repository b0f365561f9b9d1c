package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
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
	return pantheon, claudeProgram(t, r.claudeVersion)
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
