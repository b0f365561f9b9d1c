package agent

import "time"

// Meter is the part of an agent that counts the tokens it has used.
type Meter interface {
	// Transcripts lists the files of a conversation. The first is its main thread's.
	Transcripts(transcript string) []string
	// Usage returns the model's replies in one transcript after a bookmark, and the next bookmark.
	Usage(path string, from Bookmark) ([]Usage, Bookmark)
}

// Bookmark is how far a transcript has been read.
type Bookmark struct {
	Offset int64
	Reply  string
}

// Usage is one reply of the model. Its tokens, read and written, are also how full the context then was.
type Usage struct {
	At             time.Time
	Tokens, Window int
}
