package control

import "pantheon/internal/message/place"

// Stopped is the result of stopping a turn from a chat.
type Stopped struct {
	WasRunning bool
	// ToldIn is where the persona's bot posts how the turn has ended. It is zero if no chat is told.
	ToldIn place.Place
}
