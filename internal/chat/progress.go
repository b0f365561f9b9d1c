package chat

import (
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/message/place"
)

// Progress is a short message that is edited while a persona works, and then removed.
type Progress struct {
	ID      string
	Place   place.Place
	ReplyTo string
	// Text is Markdown that is not blank, and that fits in one part.
	Text    string
	Buttons []approval.Button
	Made    time.Time
	// ChatID is the service's id for the message. It is empty until the message is known to have been posted.
	ChatID string
	// Unsure is true if an earlier try may have posted it.
	Unsure bool
}
