package slack

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"strconv"
	"strings"

	"pantheon/internal/chat"
)

// A file that cannot be fetched has one of these for its Ref, in place of an address.
const (
	deletedRef  = "unavailable:deleted"
	expiredRef  = "unavailable:expired"
	deniedRef   = "unavailable:denied"
	externalRef = "unavailable:external"
)

var whyUnavailable = map[string]string{
	"":          "Slack gives no address for it",
	deletedRef:  "it has been deleted from Slack",
	expiredRef:  "Slack hides it, as it is beyond the limits of the workspace's plan",
	deniedRef:   "Slack does not let the bot see it",
	externalRef: "it is kept outside Slack",
}

// fileOf converts a file. One from Slack Connect has only its ID, until Describe has completed it.
func fileOf(v value) chat.File {
	size, _ := strconv.ParseInt(v.str("size"), 10, 64)
	file := chat.File{
		ID:   v.str("id"),
		Ref:  cmp.Or(v.str("url_private"), v.str("url_private_download")),
		Name: v.str("name"),
		Type: v.str("mimetype"),
		Size: size,
	}
	file.Voice = strings.HasPrefix(file.Type, "audio/") || strings.HasPrefix(file.Name, "audio_message")
	switch mode, access := v.str("mode"), v.str("file_access"); {
	case mode == "tombstone", access == "file_not_found":
		file.Ref = deletedRef
	case mode == "hidden_by_limit":
		file.Ref = expiredRef
	case access == "access_denied", access == "not_visible":
		file.Ref = deniedRef
	case v.is("is_external"):
		file.Ref = externalRef
	}
	if file.Ref != "" {
		file.Name = cmp.Or(file.Name, v.str("title"), file.ID)
	}
	return file
}

// Describe asks Slack about a file that came with only its id, as those in Slack Connect channels do.
func (b *Bot) Describe(ctx context.Context, file chat.File) (chat.File, error) {
	if file.Ref != "" || file.ID == "" {
		return file, nil
	}
	reply, err := b.callPatiently(ctx, "files.info", url.Values{"file": {file.ID}})
	if err != nil {
		return file, b.classify(err)
	}
	return fileOf(reply.get("file")), nil
}

// Fetch downloads a file. The token is sent to Slack's own hosts alone.
func (b *Bot) Fetch(ctx context.Context, file chat.File, into io.Writer) error {
	if why, unavailable := whyUnavailable[file.Ref]; unavailable {
		return &chat.Error{Kind: chat.Refused, Text: why}
	}
	err := b.transfer.GetFileContext(ctx, file.Ref, into)
	if err != nil && strings.Contains(err.Error(), "sign-in page") {
		return &chat.Error{Kind: chat.Refused, Text: "Slack sent its sign-in page in its place, so the bot may lack the scope files:read"}
	}
	return b.classify(err)
}
