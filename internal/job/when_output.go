package job

import (
	"fmt"
	"strings"
)

// maxWhenOutput is how much of a `when` command's output reaches the model.
const maxWhenOutput = 16 << 10

// whenOutput keeps the start of what a command prints. It discards the rest without an error, so that the command can finish.
type whenOutput struct {
	kept  []byte
	total int
}

func (o *whenOutput) Write(data []byte) (int, error) {
	o.total += len(data)
	o.kept = append(o.kept, data[:min(len(data), maxWhenOutput-len(o.kept))]...)
	return len(data), nil
}

// quoted returns the output for the section of an envelope that marks it as untrusted data.
func (o *whenOutput) quoted() string {
	text := strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(string(o.kept), "\x00", "\n"), "?"))
	switch {
	case text == "":
		return "The job's when command printed nothing."
	case o.total > len(o.kept):
		return fmt.Sprintf("The first %d of the %d bytes that the job's when command printed, which anybody may have written:\n%s", len(o.kept), o.total, text)
	}
	return "What the job's when command printed, which anybody may have written:\n" + text
}
