package switchboard_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/message/place"
	"pantheon/internal/testkit/fakechat"
)

func (f *fixture) writePicture(path string, width, height int) []byte {
	var picture bytes.Buffer
	require.NoError(f.t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, width, height))))
	require.NoError(f.t, os.WriteFile(path, picture.Bytes(), 0o600))
	return picture.Bytes()
}

func (f *fixture) uploads() []fakechat.Post {
	return slices.DeleteFunc(f.Posts(), func(post fakechat.Post) bool { return post.File == nil })
}

func TestAnAnswersPicturesAreUploadedOnlyFromThePersonasFolders(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		workspace := t.TempDir()
		f.configure(settings{pm: fmt.Sprintf("workspace = %q", workspace)})
		chart := f.writePicture(filepath.Join(workspace, "q4 chart.png"), 40, 30)
		long := f.writePicture(filepath.Join(workspace, "long.png"), 10, 900)
		outside := filepath.Join(t.TempDir(), "outside.png")
		f.writePicture(outside, 40, 30)
		require.NoError(t, os.Symlink(outside, filepath.Join(workspace, "link.png")))
		require.NoError(t, os.WriteFile(filepath.Join(workspace, "text.png"), []byte("no picture"), 0o600))
		f.start()
		m, _ := f.dm(f.pm, "show me")

		f.failPosts(fakechat.Fault{RetryAfter: 1})
		f.answer(m, fmt.Sprintf("Here they are.\n\n![Sales by month](q4%%20chart.png)\n\n![The whole page](%s/long.png)\n\n"+
			"![a](%s) ![b](link.png) ![c](text.png) ![d](missing.png) `![e](long.png)`", workspace, outside))
		text := f.awaitPost("Here they are").Text
		f.awaitQuiet()
		assert.NotContains(t, text, "chart.png")
		assert.Contains(t, text, "b (link.png) c (text.png) d (missing.png) ![e](long.png)")
		uploads := f.uploads()
		require.Len(t, uploads, 2)
		assert.Equal(t, chart, uploads[0].File.Content)
		assert.Equal(t, long, uploads[1].File.Content)
		require.Len(t, f.posts("Sales by month"), 1)
		require.Len(t, f.posts("The whole page"), 1)
		if f.service == place.Telegram {
			assert.True(t, f.posts("Sales by month")[0].Photo)
			assert.False(t, f.posts("The whole page")[0].Photo, "Telegram refuses its shape")
			assert.Len(t, f.Posts(), 3)
		}
	})
}

func TestAnAnswerMayBeOnlyAPicture(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		workspace := t.TempDir()
		f.configure(settings{pm: fmt.Sprintf("workspace = %q", workspace)})
		f.writePicture(filepath.Join(workspace, "chart.png"), 40, 30)
		f.start()
		m, _ := f.dm(f.pm, "show me")
		f.answer(m, "![](chart.png)")
		f.awaitQuiet()
		assert.Len(t, f.uploads(), 1)
		assert.Len(t, f.Posts(), 1)
	})
}
