package fakechat

import (
	"bytes"
	"image"
	_ "image/jpeg" // these are the formats that the fake takes as a photo
	_ "image/png"
	"net/http"
)

const (
	maxPhotoBytes = 10 << 20
	maxPhotoSides = 10000 // the width and the height together
	maxPhotoRatio = 20
)

func (t *Telegram) sendPhoto(r telegramRequest, chat *telegramChat) telegramReply {
	file := readUpload(r.http, "photo")
	if file == nil {
		return t.rejectLocked(r.Call, "there is no photo in the request")
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(file.Content))
	long, short := max(size.Width, size.Height), min(size.Width, size.Height)
	switch {
	case len(file.Content) > maxPhotoBytes:
		return t.rejectLocked(r.Call, "file is too big for a photo")
	case err != nil:
		return telegramError(http.StatusBadRequest, "IMAGE_PROCESS_FAILED")
	case long+short > maxPhotoSides || long > maxPhotoRatio*short:
		return telegramError(http.StatusBadRequest, "PHOTO_INVALID_DIMENSIONS")
	}
	return t.sendLocked(r, chat, r.Args.Get("caption"), file)
}
