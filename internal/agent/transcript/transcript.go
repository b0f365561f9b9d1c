// Package transcript reads the JSON Lines in which an agent records a conversation.
package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"os"
	"slices"

	"pantheon/internal/agent"
)

// Backward yields the whole lines of a file, the last first. A line that does not fit Entry leaves those fields empty.
func Backward[Entry any](path string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		end, _ := file.Seek(0, io.SeekEnd) // a failure reads as empty
		for size := int64(16 << 10); end > 0; size *= 2 {
			start := max(end-size, 0)
			chunk := make([]byte, end-start)
			if _, err := file.ReadAt(chunk, start); err != nil {
				return
			}
			lines := slices.Collect(bytes.Lines(chunk))
			if start > 0 {
				// The chunk's first line may have begun earlier, so it is left to the next chunk.
				start += int64(len(lines[0]))
				lines = lines[1:]
			}
			for _, line := range slices.Backward(lines) {
				var entry Entry
				_ = json.Unmarshal(line, &entry)
				if !yield(entry) {
					return
				}
			}
			end = start
		}
	}
}

// Reply is an entry that may be a reply of the model's, or the start of a turn.
type Reply interface {
	// Spending returns the entry's token usage, which is zero if the entry is not a reply. One reply may have several
	// entries, with the same id.
	Spending() agent.Usage
	// OpensTurn returns the id of the turn that begins with the entry, or "".
	OpensTurn() string
}

// Spent returns the replies after a bookmark, and the next bookmark.
func Spent[Entry Reply](path string, from agent.Bookmark) (replies []agent.Usage, next agent.Bookmark) {
	file, err := os.Open(path)
	if err != nil {
		return nil, from
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() < from.Offset {
		from.Offset = 0 // the file has been written anew, and the replies that it repeats keep their ids
	}
	if _, err := file.Seek(from.Offset, io.SeekStart); err != nil {
		return nil, from
	}
	reader := bufio.NewReader(file)
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return replies, from
		}
		from.Offset += int64(len(line))
		var entry Entry
		_ = json.Unmarshal(line, &entry) // most lines are no reply
		from.Turn = cmp.Or(entry.OpensTurn(), from.Turn)
		if usage := entry.Spending(); usage.Tokens.Sum() > 0 && usage.Reply != from.Reply {
			usage.Turn = from.Turn
			replies = append(replies, usage)
		}
	}
}
