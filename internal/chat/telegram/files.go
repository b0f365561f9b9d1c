package telegram

import (
	"cmp"
	"slices"

	"pantheon/internal/chat"
)

// fileKind is the name of the field in which a file comes.
type fileKind string

const (
	photo     fileKind = "photo"
	document  fileKind = "document"
	animation fileKind = "animation"
	audio     fileKind = "audio"
	video     fileKind = "video"
	videoNote fileKind = "video_note"
	voice     fileKind = "voice"
	voiceNote fileKind = "voice_note" // a rich message's name for a voice
)

// fileOf converts an attachment, and gives it the name and type that Telegram leaves out for its kind.
func fileOf(kind fileKind, a attachment) chat.File {
	file := chat.File{Ref: a.Ref, ID: a.ID, Name: a.Name, Type: a.Type, Size: a.Size, Voice: kind == voice || kind == voiceNote || kind == videoNote}
	switch kind {
	case photo:
		file.Name = "photo-" + a.ID + ".jpg"
		file.Type = "image/jpeg"
	case voice, voiceNote:
		file.Name = "voice.ogg"
		file.Type = "audio/ogg"
	case videoNote:
		file.Name = "note.mp4"
		file.Type = "video/mp4"
	case audio:
		file.Name = cmp.Or(a.Name, "audio.mp3")
	case video:
		file.Name = cmp.Or(a.Name, "video.mp4")
	case animation:
		file.Name = cmp.Or(a.Name, "animation.mp4")
	case document:
	}
	return file
}

// largest returns the largest size of a photo, which has no Ref if there is none.
func largest(sizes []attachment) attachment {
	if len(sizes) == 0 {
		return attachment{}
	}
	return slices.MaxFunc(sizes, func(a, b attachment) int { return cmp.Compare(a.Width*a.Height, b.Width*b.Height) })
}

// files returns the files that are set. An animation also comes as a document, and is then listed twice. Of a live
// photo the still picture is taken, if there is one.
func (m media) files() []chat.File {
	files := []chat.File{
		fileOf(photo, largest(slices.Concat(m.Photo, m.LivePhoto.Photo))),
		fileOf(document, m.Document),
		fileOf(animation, m.Animation),
		fileOf(voice, m.Voice),
		fileOf(videoNote, m.VideoNote),
		fileOf(audio, m.Audio),
		fileOf(video, m.Video),
	}
	if files[0].Ref == "" {
		files[0] = fileOf(video, m.LivePhoto.attachment)
	}
	return slices.DeleteFunc(files, func(file chat.File) bool { return file.Ref == "" })
}
