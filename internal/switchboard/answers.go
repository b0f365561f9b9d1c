package switchboard

import (
	"context"

	"pantheon/internal/chat"
)

// prepareAnswer reports whether the message is a reply to a persona's open question or request for permission.
func (in *ingestion) prepareAnswer(context.Context, chat.PlainText) (bool, error) { return false, nil }
