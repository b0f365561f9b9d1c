package fakechat

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	maxDownload = 20 << 20
	maxUpload   = 50 << 20
)

// telegramFile is a document, a voice note, one size of a photo, or getFile's result.
type telegramFile struct {
	ID       string `json:"file_id"`
	UniqueID string `json:"file_unique_id"`
	Size     int64  `json:"file_size"`
	Name     string `json:"file_name,omitempty"`
	Type     string `json:"mime_type,omitempty"`
	Width    int    `json:"width,omitempty"`
	Height   int    `json:"height,omitempty"`
	Duration int    `json:"duration,omitempty"`
	Path     string `json:"file_path,omitempty"`
}

func isPhoto(file File) bool { return strings.HasPrefix(file.Type, "image/") }

func (t *Telegram) storeLocked(file File) telegramFile {
	id := fmt.Sprintf("file_%d", t.idLocked())
	t.files[id] = &file
	return telegramFile{ID: id, UniqueID: "unique_" + id, Size: file.claimedSize(), Name: file.Name, Type: file.Type}
}

// forBot returns the file with the id that works for bot, and for no other.
func (f telegramFile) forBot(bot *telegramBot) telegramFile {
	if f.ID != "" {
		f.ID += "-" + bot.User
	}
	return f
}

// fileLocked returns the file that bot knows by id, or nil.
func (t *Telegram) fileLocked(bot *telegramBot, id string) *File {
	shared, holder, _ := strings.Cut(id, "-")
	if bot == nil || holder != bot.User {
		return nil
	}
	return t.files[shared]
}

// attachLocked returns one message for each file, each a copy of base. Without files it returns base alone.
func (t *Telegram) attachLocked(base telegramMessage, files []File) []telegramMessage {
	if len(files) == 0 {
		return []telegramMessage{base}
	}
	album := ""
	firstPhoto := slices.IndexFunc(files, isPhoto)
	hasSecondPhoto := slices.ContainsFunc(files[firstPhoto+1:], isPhoto)
	if hasSecondPhoto {
		album = fmt.Sprint(t.idLocked())
	}
	messages := slices.Repeat([]telegramMessage{base}, len(files))
	for i, file := range files {
		switch message := &messages[i]; {
		case file.Voice:
			file.Name = ""
			message.Voice = t.storeLocked(file)
			message.Voice.Duration = 3
		case isPhoto(file):
			// A photo loses its name and type, and only its largest size has the content.
			file.Name = ""
			file.Type = ""
			for step, version := range []File{{Content: []byte("s")}, {Content: []byte("m")}, file} {
				size := t.storeLocked(version)
				size.Width = 80 << (2 * step)
				size.Height = 60 << (2 * step)
				message.Photo = append(message.Photo, size)
			}
			message.Album = album
		default:
			message.Document = t.storeLocked(file)
		}
	}
	return messages
}

func (f *File) downloadable() bool { return f != nil && !f.Forbidden && f.claimedSize() <= maxDownload }

func (t *Telegram) getFile(r telegramRequest) telegramReply {
	id := r.Args.Get("file_id")
	file := t.fileLocked(r.bot, id)
	shared, _, _ := strings.Cut(id, "-")
	switch {
	case file.downloadable():
		return telegramReply{Result: encode(telegramFile{ID: id, UniqueID: "unique_" + shared, Size: file.claimedSize(), Path: "files/" + id})}
	case file == nil || file.Forbidden:
		return telegramError(http.StatusBadRequest, "wrong file_id or the file is temporarily unavailable")
	}
	return telegramError(http.StatusBadRequest, "file is too big")
}

func (t *Telegram) serveDownload(w http.ResponseWriter, r *http.Request) {
	bot, name := t.botOfToken(r)
	call := Call{Bot: name, Method: "download", Args: url.Values{"file": {r.PathValue("file")}}}
	t.serve(w, call, telegramFault, func() response {
		file := t.fileLocked(bot, r.PathValue("file"))
		switch {
		case bot == nil || bot.revoked:
			return telegramError(http.StatusUnauthorized, "")
		case !file.downloadable():
			return telegramError(http.StatusNotFound, "")
		}
		return rawResponse{body: file.Content}
	})
}
