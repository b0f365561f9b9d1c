package approval_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"pantheon/internal/approval"
	"pantheon/internal/testkit/property"
)

func shellRequest(command string) approval.Request {
	return approval.Request{Tool: "Bash", Input: command, Rule: "Bash(" + command + ")"}
}

func isCommit(command string) bool {
	return shellRequest(command).IsAllowedBy(approval.PrefixRule("git commit"))
}

// document returns a shell word that gives text through a here-document, as a model writes a commit message.
func document(text string) string { return "\"$(cat <<'EOF'\n" + text + "\nEOF\n)\"" }

func TestAPrefixCoversASimpleCommand(t *testing.T) {
	for _, command := range []string{
		"git commit",
		"git  commit -a *.go\n",
		`git commit -m "a; b && c | d > e"`,
		"git commit -m '$(a) `b`' -m \"\\$5\"",
		"git commit -m \"두 줄\n\n본문\"",
		"git commit -m " + document("fix(api): it's \"done\"\n\n`make` costs $5; see $HOME"),
	} {
		assert.True(t, isCommit(command), command)
	}
}

func TestAPrefixCoversNothingElse(t *testing.T) {
	for _, command := range []string{
		"", "git", "git commits", "git commit-tree", "git -C x commit", "git commit*", "./git commit", "sudo git commit",
		"git commit; a", "git commit && a", "git commit || a", "git commit | a", "git commit &", "git commit\na", "git commit\ra",
		"git commit > a", "git commit 2>&1", "git commit <<<a", "A=b git commit", "! git commit", "time git commit", "(git commit)",
		"git commit $(a)", "git commit `a`", `git commit "$(a)"`, "git commit \"`a`\"", "git commit <(a)", "git commit $A",
		"git commit $((1))", "git commit $'a'", "git commit $~a", "git commit *(e:a:)", "git commit # a", "git commit 'a",
		"git commit \"$\\\n(a)\"",
		"git commit -m \"$(cat <<EOF\n$(a)\nEOF\n)\"",
		"git commit -m \"$(sh <<'EOF'\na\nEOF\n)\"",
		"git commit -m \"$(cat <<'EOF' | sh\na\nEOF\n)\"",
		"git commit -m " + document("a\nEOF\nb\ncat <<'EOF'"),
		"git commit -m " + document("EOF)\"; a; \""),
		"git commit -m " + document(")\"; a; \"("),
		"git commit -m " + document("'(' ) $(a)"),
		"git commit -m " + document("it's") + " ')\"; a; \"'",
	} {
		assert.False(t, isCommit(command), command)
	}
}

func TestARuleCoversOnlyItsOwnKindOfRequest(t *testing.T) {
	assert.True(t, shellRequest("rm *").IsAllowedBy("Bash(rm *)"))
	assert.False(t, shellRequest("rm -r src").IsAllowedBy("Bash(rm *)"), "a saved exact command is no pattern")
	assert.True(t, approval.Request{Tool: "Skill"}.IsAllowedBy("Skill"))
	assert.False(t, shellRequest("a").IsAllowedBy("Bash"))
	assert.False(t, approval.Request{Tool: "Skill"}.IsAllowedBy(""))
	assert.False(t, approval.Request{Tool: "ExitPlanMode", IsPlan: true}.IsAllowedBy("ExitPlanMode"))
	for _, request := range []approval.Request{
		{Tool: "Bash", Input: "make", Partial: true},
		{Tool: "Bash", Input: "make", Unconfined: true},
		{Tool: "Monitor", Input: "make"},
	} {
		assert.False(t, request.IsAllowedBy(approval.PrefixRule("make")), request)
	}
	assert.Empty(t, approval.PrefixRule("A=b make"))
}

func drawScript(t *rapid.T, pieces ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "pieces"), "")
}

func TestQuotedTextNeverKeepsAPrefixFromMatching(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := drawScript(t, "a", "한", " ", "\n", ";", "&&", "|", ">", "#", "$(a)", "`", `"`, "'")
		assert.True(t, isCommit("git commit -m '"+strings.ReplaceAll(text, "'", `'\''`)+"'"))
	})
}

// Bash is the judge. It has no programs to find, and "git" and "other" are functions that only report their call.
func TestWhatAPrefixCoversRunsOneCommandInBash(t *testing.T) {
	const functions = `git() { echo "git $1"; }; other() { echo other >&2; }; cat() { :; }; PATH=` + "\n"
	dir := t.TempDir()
	covered := 0
	property.Check(t, func(rt *rapid.T) {
		text := drawScript(rt, " ", " ", "other", "\n", ";", "&", "|", ">", "#", `\`, "$", "(", ")", "$(other)", "`", `"`, `"`, "'", "'", "EOF", "{", "}")
		command := "git commit " + rapid.SampledFrom([]string{text, `"` + text + `"`, document(text)}).Draw(rt, "form")
		if !isCommit(command) {
			return
		}
		covered++
		bash := exec.CommandContext(t.Context(), "bash", "-c", functions+command)
		bash.Dir = dir
		bash.Env = []string{}
		output, _ := bash.CombinedOutput() // an old Bash may refuse a document, and then runs nothing
		if !strings.Contains(string(output), "unexpected EOF") {
			assert.Equal(rt, "git commit\n", string(output), command)
		}
		assert.NotContains(rt, strings.Split(string(output), "\n"), "other", command)
	})
	assert.Greater(t, covered, 100)
}
