package runner

import (
	"regexp"
	"strings"

	"pantheon/internal/home"
)

const (
	keptLines     = 8
	keptLineRunes = 300
)

var (
	rowMove        = regexp.MustCompile(`\r|\x1b\[[0-9;]*[ABEFHf]`)
	columnMove     = regexp.MustCompile(`\t|\x1b\[[0-9]*[CG]`)
	escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_][^\a\x1b]*(\a|\x1b\\)?|[ -/]*[0-~])|[\x00-\x09\x0b-\x1f\x7f]`)
)

// lastLines makes the end of an agent's output fit for a log: plain, short and without secrets.
func lastLines(output string, spec home.Spec) string {
	output = rowMove.ReplaceAllString(output, "\n")
	output = columnMove.ReplaceAllString(output, " ")
	output = escapeSequence.ReplaceAllString(output, "")
	output = strings.ToValidUTF8(output, "")
	var lines []string
	for line := range strings.SplitSeq(spec.Redact(output), "\n") {
		if runes := []rune(strings.TrimSpace(line)); len(runes) > 0 {
			lines = append(lines, string(runes[:min(len(runes), keptLineRunes)]))
		}
	}
	if len(lines) > keptLines {
		lines = lines[len(lines)-keptLines:]
	}
	return strings.Join(lines, "\n")
}
