package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const releaseTag = "v0.9.8"

// taggedRepository commits the checkout's files, as they are now, to a new repository with a tag.
func taggedRepository(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "pantheon")
	_, err := inCheckout(`mkdir "$1"
		git ls-files -z --cached --others --exclude-standard | while IFS= read -rd '' file; do [ ! -e "$file" ] || printf '%s\0' "$file"; done |
			tar --null -T - -cf - | tar -xf - -C "$1"
		cd "$1"
		export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
		git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm Release && git tag "$2"
		git remote add origin "file://$1"`, dir, releaseTag)
	require.NoError(t, err)
	return dir
}

func TestInstallAndUpgradeFromAnArchive(t *testing.T) {
	w := newWorld(t)
	source := taggedRepository(t)
	// The builds can take minutes. They get a low priority, so that they do not slow the other tests down.
	_, err := inCheckout(`get_goreleaser; cd "$1"; nice "$goreleaser" release --parallelism 1 >../log 2>&1 || { cat ../log >&2; exit 1; }`, source)
	require.NoError(t, err)
	release := func(platform string) string {
		return filepath.Join(source, "dist", "pantheon_"+releaseTag[1:]+"_"+platform)
	}
	for _, platform := range []string{"darwin_amd64.tar.gz", "darwin_arm64.tar.gz", "linux_amd64.tar.gz", "linux_arm64.tar.gz", "linux_amd64.deb", "linux_arm64.deb"} {
		assert.FileExists(t, release(platform))
	}

	installed := filepath.Join(w.Root, "bin", "pantheon")
	built := w.Pantheon
	w.installClaude()
	w.exec("cp", built, installed)
	w.Pantheon = installed
	w.configure(w.persona("pm"), w.persona("partner"))
	w.ok("up")
	pids := func() []int { return []int{w.status("pm").PID, w.status("partner").PID} }
	before := pids()
	running := w.send("pm", "AWAIT upgraded", "SAY through the upgrade")
	w.awaitTurn("AWAIT upgraded")

	w.exec("tar", "-xzf", release(runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))
	require.NoError(t, os.Rename(filepath.Join(w.User, "pantheon"), installed))
	assert.Equal(t, "pantheon "+releaseTag+" "+runtime.GOOS+"/"+runtime.GOARCH, w.ok("version"))
	assert.NotContains(t, w.exec(built, "version"), releaseTag)
	assert.Equal(t, "under the old watchdog", w.ask("partner", "SAY under the old watchdog"))
	old := w.watchdogPID()
	w.ok("watchdog", "--restart")
	assert.NotEqual(t, old, w.watchdogPID())
	w.open("upgraded")
	assert.Equal(t, "through the upgrade", w.awaitEnd(running).Reply)
	assert.Equal(t, "under the new one", w.ask("partner", "SAY under the new one"))
	assert.Equal(t, before, pids())

	assert.Contains(t, w.read(filepath.Join(w.User, "man", "pantheon-send.1")), "wait for the answer")
	assert.Contains(t, w.read(filepath.Join(w.User, "completions", "_pantheon")), "#compdef pantheon")
	assert.Contains(t, w.read(filepath.Join(w.User, "completions", "pantheon.fish")), "complete -c pantheon")
	assert.Contains(t, w.read(filepath.Join(w.User, "completions", "pantheon.bash")), "__complete")
	for typed, want := range map[string][]string{
		"send p": {"pm", "partner"}, "up pm p": {"partner"}, "jobs run pa": {"partner"}, "post --as pa": {"partner"}, "send pm p": {}, "add p": {},
	} {
		offered := strings.Fields(w.ok(append([]string{"__completeNoDesc"}, strings.Fields(typed)...)...))
		assert.Equal(t, want, offered[:len(offered)-1], typed)
	}
	if runtime.GOOS == "linux" {
		w.exec("dpkg-deb", "-x", release("linux_"+runtime.GOARCH+".deb"), "deb")
		assert.Contains(t, w.exec(filepath.Join(w.User, "deb/usr/bin/pantheon"), "version"), releaseTag)
		assert.FileExists(t, filepath.Join(w.User, "deb/usr/share/man/man1/pantheon.1"))
		assert.FileExists(t, filepath.Join(w.User, "deb/usr/share/bash-completion/completions/pantheon"))
	}
	assert.Contains(t, w.ok("demo", "--claude", w.Claude), "You said: Please have pm")
}

// withBuildCaches lets the world's user build Pantheon without a network, and gives it stand-ins for the service managers.
func (w *world) withBuildCaches() {
	caches, err := inCheckout(`echo "PANTHEON_CACHE=$cache"; for name in GOCACHE GOMODCACHE; do echo "$name=$(go env $name)"; done`)
	require.NoError(w.t, err)
	w.Env = append(w.Env, append(strings.Split(caches, "\n"), "GOPROXY=off", "GOTOOLCHAIN=local")...)
	w.standIn("launchctl")
	w.standIn("systemctl")
}

func TestTheReadmesCommandsFromAClone(t *testing.T) {
	w := newWorld(t)
	source := taggedRepository(t)
	w.withBuildCaches()
	w.installClaude()
	w.exec("git", "clone", "-q", "file://"+source, "my clone")
	script := filepath.Join(w.User, "my clone", "scripts", "start")

	assert.Contains(t, w.exec(script, "--demo"), "You said: Please have pm")
	assert.Regexp(t, `(?s)export PATH=.*partner +idle.*pm +idle`, w.exec(script, "--yes", w.Project))
	w.Pantheon = filepath.Join(w.User, ".local", "bin", "pantheon")
	require.NoError(t, os.RemoveAll(filepath.Join(w.User, "my clone")))
	assert.Contains(t, w.ok("version"), releaseTag)
	assert.Equal(t, "no clone needed", w.ask("pm", "SAY no clone needed"))
}

func TestTheExampleWorkspace(t *testing.T) {
	w := newWorld(t)
	w.installClaude()
	workspace := filepath.Join(w.User, "personas")
	require.NoError(t, os.CopyFS(workspace, os.DirFS("../docs/example")))
	w.write(w.Home.Config(), w.read(filepath.Join(workspace, "pantheon.toml")))
	w.ok("up")
	jobs := w.jobs()
	require.Len(t, jobs, 3)
	for _, job := range jobs {
		assert.Empty(t, w.status(job.Persona).Warnings)
		w.awaitTurn("Read " + filepath.Join(workspace, job.Persona+".md"))
		w.ok("jobs", "run", job.Persona, job.Name, "--wait")
		w.awaitTurn(strings.TrimSpace(job.Prompt + w.read(job.PromptFile)))
	}
	assert.Equal(t, "noted", w.ask("partner", use("ask", "persona", "pm", "text", "SAY noted")))
}
