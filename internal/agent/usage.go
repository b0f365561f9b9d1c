package agent

import "time"

// Meter is the part of an agent that counts the tokens it has used.
type Meter interface {
	// Transcripts lists the files of a conversation. The first is its main thread's.
	Transcripts(transcript string) []string
	// Usage returns the model's replies in one transcript after a bookmark, and the next bookmark.
	// A reply may come more than once, also with higher counts, and also in another transcript.
	Usage(path string, from Bookmark) ([]Usage, Bookmark)
}

// Bookmark is how far a transcript has been read.
type Bookmark struct {
	Offset int64
	// Turn is the id of the turn that is open at Offset, if the transcript tells.
	Turn string
	// Reply is the last reply that an earlier release has added to its daily totals. Lines after Offset may repeat it.
	Reply string
}

// Tokens are what a model has read and written. No token is in two fields.
type Tokens struct {
	Input  int `json:"input"`
	Output int `json:"output"`
	// CacheWrite and CacheRead are input that was written to the prompt cache, or read from it.
	CacheWrite int `json:"cache_write"`
	CacheRead  int `json:"cache_read"`
}

// Sum adds up the four kinds.
func (t Tokens) Sum() int { return t.Input + t.Output + t.CacheWrite + t.CacheRead }

// Plus adds two counts, kind by kind.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{
		Input:      t.Input + other.Input,
		Output:     t.Output + other.Output,
		CacheWrite: t.CacheWrite + other.CacheWrite,
		CacheRead:  t.CacheRead + other.CacheRead,
	}
}

// Usage is one reply of the model. The sum of its tokens is also how full the context then was.
type Usage struct {
	// Reply identifies the reply among those of all transcripts.
	Reply string
	// Turn is empty if the transcript does not tell.
	Turn   string
	At     time.Time
	Tokens Tokens
	// Unfinished is true if the agent recorded the reply before the model had given its final count of output tokens.
	Unfinished bool
	Window     int
}
