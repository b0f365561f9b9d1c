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

// mannerOf returns how a post would go out now. It is called at each try, so that a waiting post follows a change of the
// clock or of the configuration.
func (conn *botConn) mannerOf(post store.OutboundPost) manner {
	if !conn.sb.config.Load().QuietHours.Contains(conn.sb.Now()) {
		return asUsual
	}
	_, canBeSilent := conn.bot.(chat.SilentBot)
	return mannerInQuietHours(post.Kind, canBeSilent)
}
