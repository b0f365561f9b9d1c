package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	// compactBoundary marks the record after which Claude Code takes up a conversation again.
	compactBoundary = `"subtype":"compact_boundary"`
	// afterCompaction is a prompt that follows the boundary. The model sees it again only if the conversation is resumed.
	afterCompaction = "the first prompt after the compaction"

	// These stand in the recorded turns for what differs in each copy of them.
	copyMark, timeMark = "<copy>", "<time>"
)

var (
	// recordID matches a field with the id of a record, a turn, a reply or a tool call, up to the id's last eight characters.
	recordID   = regexp.MustCompile(`("(?:uuid|parentUuid|leafUuid|sourceToolAssistantUUID|promptId|messageId|id|tool_use_id)":"[\w-]+)\w{8}"`)
	recordTime = regexp.MustCompile(`"timestamp":"[^"]+"`)
)

// recordConversation has p1 take a few turns, compact them and take one more. It returns the path of the transcript.
func (h *home) recordConversation() (string, error) {
	for _, prompt := range []string{"SAY a short answer", "RUN pantheon status --json\nSAY it runs", "LONG 2"} {
		if err := h.ask(prompt); err != nil {
			return "", err
		}
	}
	path, err := h.transcriptPath()
	if err != nil {
		return "", err
	}
	if err := h.run("tmux", "send-keys", "-t", "p1", "/compact", "Enter"); err != nil {
		return "", err
	}
	err = h.await("the compaction", func() bool {
		records, _ := os.ReadFile(path) // the next poll tries again
		return bytes.Contains(records, []byte(compactBoundary))
	})
	if err != nil {
		return "", err
	}
	return path, h.ask(afterCompaction)
}

// transcriptPath returns the transcript of p1's present conversation.
func (h *home) transcriptPath() (string, error) {
	status, err := h.Status(h.ctx, "p1")
	if err != nil {
		return "", err
	}
	paths, err := filepath.Glob(filepath.Join(h.User, ".claude", "projects", "*", status.Conversation+".jsonl"))
	if len(paths) != 1 {
		return "", errors.Join(fmt.Errorf("the conversation has %d transcripts", len(paths)), err)
	}
	return paths[0], nil
}

// lengthenTranscript makes a transcript about size bytes long, by putting copies of its compacted turns in front.
// The copies are spread over the last year. Each has its own ids, or the watchdog would store their replies only once.
func lengthenTranscript(path string, size int) error {
	const year = 364 * 24 * time.Hour // a day short, so that no reply is old enough to be pruned
	original, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	beforeBoundary, _, _ := strings.Cut(string(original), compactBoundary)
	turns := beforeBoundary[:strings.LastIndexByte(beforeBoundary, '\n')+1]
	copies := (size - len(original)) / len(turns)
	turns = recordID.ReplaceAllString(turns, `${1}`+copyMark+`"`)
	turns = recordTime.ReplaceAllString(turns, `"timestamp":"`+timeMark+`"`)

	var long bytes.Buffer
	for i := range copies {
		age := year / time.Duration(copies) * time.Duration(copies-i)
		at := time.Now().Add(-age).UTC().Format("2006-01-02T15:04:05.000Z")
		long.WriteString(strings.NewReplacer(copyMark, fmt.Sprintf("%08x", i), timeMark, at).Replace(turns))
	}
	long.Write(original)
	return os.WriteFile(path, long.Bytes(), 0o600)
}

// checkResumed fails unless p1 has gone on with the transcript at path. If Claude Code refused the transcript, the runner
// would start a new conversation, and the figure would be that of an empty one.
func (h *home) checkResumed(path string) error {
	present, err := h.transcriptPath()
	if err != nil {
		return err
	}
	requests := h.Model.Requests()
	if present != path || !strings.Contains(requests[len(requests)-1].Text(), afterCompaction) {
		return errors.New("the agent has not resumed the long conversation")
	}
	return nil
}
