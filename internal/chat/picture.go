package chat

import (
	"io"
	"net/http"
	"os"
	"strings"
)

// PictureType returns a picture's media type, judged by its content. It returns "" for any other file, and for one that cannot be read.
func PictureType(path string) string {
	const sniffed = 512
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, sniffed)) // what was read decides
	if mediaType := http.DetectContentType(head); strings.HasPrefix(mediaType, "image/") {
		return mediaType
	}
	return ""
}
