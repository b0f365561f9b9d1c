package switchboard

import (
	"pantheon/internal/chat"
	"pantheon/internal/store"
)

// manner is how a post goes out at some moment.
type manner int

const (
	asUsual manner = iota
	silently
	afterQuietHours
)

// mannerInQuietHours decides how a kind of post goes out during the quiet hours.
func mannerInQuietHours(kind store.OutboundKind, canBeSilent bool) manner {
	switch {
	case kind.IsUnasked() && canBeSilent:
		return silently
	case kind == store.Advisory:
		return afterQuietHours
	}
	return asUsual
}

// mannerOf is asked at each try, so that a post that waits follows a change of the clock or of the configuration.
func (conn *botConn) mannerOf(post store.OutboundPost) manner {
	if !conn.sb.config.Load().QuietHours.Contains(conn.sb.Now()) {
		return asUsual
	}
	_, canBeSilent := conn.bot.(chat.SilentBot)
	return mannerInQuietHours(post.Kind, canBeSilent)
}
