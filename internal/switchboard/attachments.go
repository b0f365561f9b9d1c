package switchboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"pantheon/internal/chat"
	"pantheon/internal/home"
	"pantheon/internal/message"
)

const downloadTries = 4

var errTooLarge = &chat.Error{Kind: chat.Refused, Text: "it is over the limit of 100 MiB"}

// attachment is a file in the inboxes of the personas that get the message, or the reason why it is not.
type attachment struct {
	chat.File
	path       string // within an inbox
	saved      bool
	transcript string
	failure    error
}

type attachments []attachment

// fileFolders is the start of the names of the folders, within an inbox, that hold the files of the chat message with this key.
func fileFolders(key string) string {
	return filepath.Join("files", fmt.Sprintf("%.12s-", digest(key)))
}

func (in *ingestion) fetchFiles(ctx context.Context, files []chat.File, personas []string) (all attachments) {
	for _, file := range files {
		var a attachment
		a.File, a.failure = in.botOf(file).Describe(ctx, file)
		in.fetched++
		a.path = filepath.Join(fmt.Sprint(fileFolders(in.Key), in.fetched), fileName(a.Name))
		if a.failure == nil {
			a.failure = in.fetchFile(ctx, &a, personas)
		}
		all = append(all, a)
	}
	return all
}

// botOf returns the bot that can fetch a file.
func (in *ingestion) botOf(file chat.File) chat.Bot {
	if conn := in.sb.connOf(file.Receiver, in.service); conn != nil {
		return conn.bot
	}
	return in.bot
}

// fetchFile downloads an attachment into the first persona's inbox, links it into the others, and transcribes it
// if it is a voice message.
func (in *ingestion) fetchFile(ctx context.Context, a *attachment, personas []string) error {
	if a.Size > message.MaxFileBytes {
		return errTooLarge
	}
	var first string
	for _, persona := range personas {
		path := filepath.Join(in.sb.Home.Persona(persona).Inbox(), a.path)
		// An earlier try may have left something.
		err := errors.Join(os.RemoveAll(filepath.Dir(path)), os.MkdirAll(filepath.Dir(path), 0o700))
		if err == nil {
			if first == "" {
				first = path
				err = in.download(ctx, a.File, path)
			} else {
				err = os.Link(first, path)
			}
		}
		if err != nil {
			return errors.Join(err, os.RemoveAll(filepath.Dir(path)))
		}
	}
	a.saved = true
	if !a.Voice {
		return nil
	}
	if len(in.config.Transcribe) == 0 {
		return errors.New("voice is not set up, so the persona cannot hear it (type it, or set `transcribe` in pantheon.toml)")
	}
	var err error
	a.transcript, err = transcribe(ctx, in.config.Transcribe, in.config.Workspace, first)
	return err
}

func (in *ingestion) download(ctx context.Context, file chat.File, path string) error {
	for try := 1; ; try++ {
		saved, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		into := &checkedWriter{file: saved, claimed: file.Type}
		err = errors.Join(in.botOf(file).Fetch(ctx, file, into), saved.Sync(), saved.Close())
		if err == nil {
			return nil
		}
		failure := cmp.Or(into.refusal, chat.ErrorOf(err))
		permanent := failure.Kind == chat.Refused || failure.Kind == chat.Unauthorised
		if permanent || try == downloadTries {
			return failure
		}
		if !pause(ctx, in.sb.Timing.backoff(try, failure)) {
			return failure
		}
	}
}

// checkedWriter refuses a file that is too large, or that is a web page in place of what was promised.
type checkedWriter struct {
	file    io.Writer
	claimed string
	written int
	refusal *chat.Error
}

// isBinaryType reports whether a file of this MIME type cannot begin like a web page. An XML type, such as SVG, can.
func isBinaryType(mimeType string) bool {
	if strings.HasSuffix(mimeType, "xml") {
		return false
	}
	kind, _, _ := strings.Cut(mimeType, "/")
	return kind == "image" || kind == "audio" || kind == "video" || mimeType == "application/pdf"
}

func (w *checkedWriter) Write(data []byte) (int, error) {
	if w.written == 0 && isBinaryType(w.claimed) && strings.HasPrefix(http.DetectContentType(data), "text/html") {
		w.refusal = &chat.Error{Kind: chat.Refused, Text: "the service sent a web page in its place, so the bot may lack permission to read files"}
	}
	w.written += len(data)
	if w.written > message.MaxFileBytes {
		w.refusal = errTooLarge
	}
	if w.refusal != nil {
		return 0, w.refusal
	}
	return w.file.Write(data)
}

// fileName makes a name safe for a path and a prompt. Of a long name it keeps the end, which tells the file's type.
func fileName(name string) string {
	const maxRunes = 60
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N, unicode.M) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, norm.NFC.String(name)))
	if len(runes) > maxRunes {
		runes = runes[len(runes)-maxRunes:]
	}
	return cmp.Or(strings.TrimLeft(string(runes), ".-"), "file")
}

func (all attachments) describe(folder home.Folder) string {
	var lines []string
	for _, a := range all {
		if a.saved {
			lines = append(lines, fmt.Sprintf("Attached: %s (%s)", filepath.Join(folder.Inbox(), a.path), cmp.Or(message.SafeName(a.Type), "a file")))
		}
		if a.failure != nil {
			lines = append(lines, fmt.Sprintf("An attachment failed, and the sender has been told (%s).", a.explain()))
		} else if a.Voice {
			lines = append(lines, "It says: "+a.transcript)
		}
	}
	return strings.Join(lines, "\n")
}

func (a attachment) explain() string { return fmt.Sprintf("%s: %v", filepath.Base(a.path), a.failure) }

func (all attachments) failures() (reasons []string) {
	for _, a := range all {
		if a.failure != nil {
			reasons = append(reasons, a.explain())
		}
	}
	return reasons
}
