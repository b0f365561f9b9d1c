package transcript

import (
	"os"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
)

const (
	// Some versions write their transcript a moment after they have called the stop hook.
	usualLag, longestLag = 250 * time.Millisecond, 2 * time.Second
	rereadInterval       = 10 * time.Millisecond
)

// Response is one response of the model, collected by reading a transcript backwards.
type Response struct {
	// Blocks are its blocks of text, the last first.
	Blocks    []string
	CallsTool bool
	// Truncated is true if it ran into the limit on output, so that the next response goes on in mid-sentence.
	Truncated bool
}

// Passages returns the text of responses that were collected from the end of a transcript.
func Passages(lastFirst []Response) message.Written {
	var written message.Written
	unfinished := ""
	for i, response := range slices.Backward(lastFirst) {
		blocks := slices.DeleteFunc(slices.Clone(response.Blocks), isBlank)
		slices.Reverse(blocks)
		text := unfinished + strings.Join(blocks, "\n\n")
		if response.Truncated && i > 0 {
			unfinished = text
			continue
		}
		unfinished = ""
		if text != "" {
			written = append(written, message.Passage{Text: text, Earlier: response.CallsTool})
		}
	}
	return written
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// AtStop returns what the model wrote in a turn that has just stopped. lastText is the last block of text,
// which is all that the stop hook tells. It shows whether the transcript is complete, and stands in if it is not.
func AtStop(read func(agent.Turn) agent.TurnText, turn agent.Turn, lastText string) message.Written {
	if _, err := os.Stat(turn.Transcript); err != nil {
		return message.Final(lastText)
	}
	if isBlank(lastText) {
		time.Sleep(usualLag)
		return read(turn).Written
	}
	for start := time.Now(); ; time.Sleep(rereadInterval) {
		written := read(turn).Written
		if endsWith(written, strings.TrimSpace(lastText)) {
			return written
		}
		if time.Since(start) > longestLag {
			return written.Then(message.Final(lastText))
		}
	}
}

// WithLastText adds the stop hook's last block of text, unless written already ends with it.
func WithLastText(written message.Written, lastText string) message.Written {
	if endsWith(written, strings.TrimSpace(lastText)) {
		return written
	}
	return written.Then(message.Final(lastText))
}

// AtFailure returns what the model wrote in a turn that has just failed.
// It waits only briefly for the transcript, because the agent does not wait for this hook and already looks idle.
func AtFailure(read func(agent.Turn) agent.TurnText, turn agent.Turn) message.Written {
	if _, err := os.Stat(turn.Transcript); err != nil {
		return nil
	}
	time.Sleep(usualLag)
	return read(turn).Written
}

// endsWith reports whether text is the last thing that the model wrote. It is false for narration before a tool call
// that merely ends with the same words, such as "… or answer NO_RESPONSE".
func endsWith(written message.Written, text string) bool {
	if len(written) == 0 {
		return false
	}
	last := written[len(written)-1]
	lastText := strings.TrimSpace(last.Text)
	return lastText == text || !last.Earlier && strings.HasSuffix(lastText, text)
}
