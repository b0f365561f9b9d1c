package fakechat

import (
	"slices"
	"strings"
)

// isProgress reports whether a post is a progress message. Posts leaves those out, so that a count of answers also holds on
// a slow machine, where a short turn gets one. On Telegram a report in the quiet hours is silent too, so the hourglass is needed.
func (p Post) isProgress() bool {
	onTelegram := p.Silent && strings.HasPrefix(p.Text, "⏳")
	onSlack := p.Event == "pantheon_progress"
	return onTelegram || onSlack
}

// Progress returns the progress messages that are in the chats now, oldest first.
func (s *server) Progress() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.posts), func(post Post) bool { return !post.isProgress() })
}
