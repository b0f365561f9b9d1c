package fakechat

import "slices"

// isProgress tells a progress message by what the service knows of it. A test that counts answers then holds on a slow machine too.
func (p Post) isProgress() bool { return p.Silent || p.Event == "pantheon_progress" }

// Progress returns the progress messages that are in the chats now, oldest first.
func (s *server) Progress() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.posts), func(post Post) bool { return !post.isProgress() })
}
