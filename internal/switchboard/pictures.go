package switchboard

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/chat/markup"
	"pantheon/internal/config"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// maxPictures keeps one answer from flooding a chat. Further images stay as text.
const maxPictures = 10

// detachPictures queues a post for each Markdown image that names a picture in the persona's folders, and returns the post
// without those images. It leaves a post alone once any of it may have been sent, because its parts must not change.
func (s *Switchboard) detachPictures(ctx context.Context, post store.OutboundPost) (store.OutboundPost, error) {
	if !post.Kind.IsPersonas() || post.Part > 0 || post.Unsure || post.File != "" {
		return post, nil
	}
	var pictures []store.OutboundPost
	post.Text = markup.TakePictures(post.Text, func(image markup.Picture) bool {
		if len(pictures) == maxPictures {
			return false
		}
		picture, isPicture := s.picturePost(post, image)
		if isPicture {
			pictures = append(pictures, picture)
		}
		return isPicture
	})
	if len(pictures) == 0 {
		return post, nil
	}
	return post, s.Store.DetachPictures(ctx, time.Now(), post, pictures)
}

// picturePost returns the post that shows an image of an answer, with a copy of its file. It reports false if there can be none.
func (s *Switchboard) picturePost(answer store.OutboundPost, image markup.Picture) (store.OutboundPost, bool) {
	p, err := s.config.Load().Persona(answer.Persona)
	if err != nil {
		return store.OutboundPost{}, false
	}
	for _, path := range pathsOf(p, image.Address) {
		if CheckFile(s.Home, p, path, true) != nil || chat.PictureType(path) == "" {
			continue
		}
		picture := answer
		picture.ID = string(message.NewID())
		picture.Text = image.Caption
		picture.File = path
		picture.File, err = s.keepFile(picture)
		if err != nil {
			s.Log.Warn("cannot copy a picture, so its path is posted instead", "persona", p.Name, "error", err)
		}
		return picture, err == nil
	}
	return store.OutboundPost{}, false
}

// pathsOf returns the files that an image's address may mean: it is a path or a file URL, with or without percent escapes.
func pathsOf(p config.Persona, address string) []string {
	paths := []string{strings.TrimPrefix(address, "file://")}
	if unescaped, err := url.PathUnescape(paths[0]); err == nil && unescaped != paths[0] {
		paths = append(paths, unescaped)
	}
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(p.Workspace, path)
		}
	}
	return paths
}
