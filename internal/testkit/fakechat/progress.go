package fakechat

import (
	"slices"
	"strings"
)

// isProgress tells a progress message by what the service knows of it. A test that counts answers then holds on a slow machine too.
// On Telegram that takes its hourglass too, since a report in the quiet hours is just as silent.
func (p Post) isProgress() bool {
	return p.Silent && strings.HasPrefix(p.Text, "⏳") || p.Event == "pantheon_progress"
}

// Progress returns the progress messages that are in the chats now, oldest first.
func (s *server) Progress() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.posts), func(post Post) bool { return !post.isProgress() })
}
