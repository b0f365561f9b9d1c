package slack

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/chat"
)

// upload sends a post's file. It recognises an earlier try by name and size, as a file takes no metadata.
func (b *Bot) upload(ctx context.Context, post chat.Post) error {
	if post.File == "" {
		return nil // the text had nothing to show
	}
	info, err := os.Stat(post.File)
	if err != nil {
		return &chat.Error{Kind: chat.Refused, Text: err.Error()}
	}
	if info.Size() == 0 {
		return &chat.Error{Kind: chat.Refused, Text: "Slack takes no empty file"}
	}
	name := filepath.Base(post.File)
	isThisFile := func(v value) bool {
		file := fileOf(v)
		return file.Name == name && file.Size == info.Size()
	}
	ts, err := b.findEarlierTry(ctx, post, func(m message) bool {
		return m.str("user") == b.self.Load().UserID && !m.at().Before(post.Made) && slices.ContainsFunc(m.list("files"), isThisFile)
	})
	if err != nil || ts != "" {
		return err
	}
	slot, err := b.api.GetUploadURLExternalContext(ctx, slackapi.GetUploadURLExternalParameters{FileName: name, FileSize: int(info.Size())})
	if err != nil {
		return b.classify(err)
	}
	err = b.transfer.UploadToURL(ctx, slackapi.UploadToURLParameters{UploadURL: slot.UploadURL, File: post.File, Filename: name})
	if err != nil {
		return b.classify(err)
	}
	// Slack does not say where a file has landed, so the thread is checked at the last moment before it is shared.
	// A bot that cannot read the thread shares the file all the same.
	if thread := post.Place.Thread; thread != "" {
		if _, err := b.between(ctx, post.Place, thread, thread); isThreadGone(err) {
			return questionDeleted()
		}
	}
	_, err = b.transfer.CompleteUploadExternalContext(ctx, slackapi.CompleteUploadExternalParameters{
		Files:           []slackapi.FileSummary{{ID: slot.FileID, Title: name}},
		Channel:         post.Place.Channel,
		ThreadTimestamp: post.Place.Thread,
	})
	return b.classify(err)
}
