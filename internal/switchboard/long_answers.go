package switchboard

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"pantheon/internal/home"
	"pantheon/internal/store"
)

const (
	// maxPostedRunes is about ten parts. More would flood the chat, and each part costs a rendering of the whole text.
	maxPostedRunes = 38_000
	// beginningRunes is how much of a longer text is posted, which is about one part.
	beginningRunes = 3_000
)

// attachLongText turns a very long text into its beginning and a file that has all of it.
// It leaves a post alone once any of it may have been sent, because its parts must not change.
func (s *Switchboard) attachLongText(ctx context.Context, post store.OutboundPost) (store.OutboundPost, error) {
	length := utf8.RuneCountInString(post.Text)
	isUntouched := post.Part == 0 && !post.Unsure && post.Replaces == ""
	if length <= maxPostedRunes || !isUntouched || post.File != "" || len(post.Buttons) > 0 {
		return post, nil
	}
	post.File = filepath.Join(s.Home.Outgoing(), post.ID, "answer.md")
	if err := home.WriteFileAndFolder(post.File, []byte(post.Text)); err != nil {
		return post, err
	}
	beginning := fmt.Sprintf("%.*s", beginningRunes, post.Text)
	if lineEnd := strings.LastIndexByte(beginning, '\n'); lineEnd > len(beginning)/2 {
		beginning = beginning[:lineEnd]
	}
	// The remark comes first, because the beginning may end inside a code block.
	post.Text = fmt.Sprintf("(This is the beginning. The file that follows has all %d characters.)\n\n%s", length, beginning)
	return post, s.Store.AttachText(ctx, time.Now(), post)
}
