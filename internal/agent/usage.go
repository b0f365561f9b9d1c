package agent

import "time"

// Meter is the part of an agent that says what it has used.
type Meter interface {
	// Transcripts lists the files of a conversation. The first is its main thread's.
	Transcripts(transcript string) []string
	// Spent returns the model's replies in one of them after a bookmark, and the next bookmark.
	Spent(path string, from Bookmark) ([]Spending, Bookmark)
}

// Bookmark is how far a transcript has been read.
type Bookmark struct {
	Offset int64
	Reply  string
}

// Spending is one reply of the model. Its tokens, read and written, are also how full the context then was.
type Spending struct {
	At             time.Time
	Tokens, Window int
}
