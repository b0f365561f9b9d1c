package fakechat

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

type slackFile struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	Title    string `json:"title,omitempty"`
	Type     string `json:"mimetype,omitempty"`
	Subtype  string `json:"subtype,omitempty"`
	Size     int64  `json:"size,omitempty"`
	URL      string `json:"url_private,omitempty"`
	Download string `json:"url_private_download,omitempty"`
	Access   string `json:"file_access,omitempty"`
}

type slackStoredFile struct {
	File
	id       string
	uploader *slackBot // set until the upload is completed
}

func (f *slackStoredFile) describe(origin string) slackFile {
	base := origin + "/files-pri/" + f.id
	name := url.PathEscape(f.Name)
	file := slackFile{
		ID: f.id, Name: f.Name, Title: f.Name, Type: f.Type, Size: f.claimedSize(),
		URL: base + "/" + name, Download: base + "/download/" + name,
	}
	if f.Voice {
		file.Subtype = "slack_audio"
	}
	return file
}

func (s *Slack) storeLocked(file File) *slackStoredFile {
	stored := &slackStoredFile{File: file, id: s.idLocked("F")}
	s.files[stored.id] = stored
	return stored
}

func (s *Slack) filesInfo(r slackRequest) slackReply {
	file := s.files[r.Args.Get("file")]
	if file == nil {
		return slackReply{Error: "file_not_found"}
	}
	return slackReply{File: file.describe(s.origin)}
}

func (s *Slack) beginUpload(r slackRequest) slackReply {
	length, _ := strconv.ParseInt(r.Args.Get("length"), 10, 64)
	if length <= 0 || r.Args.Get("filename") == "" {
		return s.rejectLocked(r.Call, "invalid_arguments", "a file needs a name and a length")
	}
	file := s.storeLocked(File{Name: r.Args.Get("filename"), Size: length})
	file.uploader = r.bot
	return slackReply{FileID: file.id, UploadURL: s.origin + "/upload/" + file.id}
}

func (s *Slack) serveUpload(w http.ResponseWriter, r *http.Request) {
	var data []byte
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		data, _ = io.ReadAll(r.Body) // a short read fails the length check
	} else if upload := readUpload(r, "file"); upload != nil {
		data = upload.Content
	}
	_, name := s.botOfToken(bearer(r))
	call := Call{Bot: name, Method: "upload", Args: url.Values{"file": {r.PathValue("file")}}}
	s.serve(w, call, rawFault, func() response {
		file := s.files[r.PathValue("file")]
		if file == nil || file.uploader == nil || int64(len(data)) != file.Size {
			s.addViolationLocked(call, "no upload of that length was announced")
			return rawResponse{status: http.StatusBadRequest}
		}
		file.Content = data
		file.Type = http.DetectContentType(data)
		file.Size = 0
		return rawResponse{body: []byte("OK - " + strconv.Itoa(len(data)))}
	})
}

func (s *Slack) completeUpload(r slackRequest) slackReply {
	var listed []slackFile
	if json.Unmarshal([]byte(r.Args.Get("files")), &listed) != nil || len(listed) == 0 {
		return s.rejectLocked(r.Call, "invalid_arguments", "files")
	}
	for i, entry := range listed {
		file := s.files[entry.ID]
		if file == nil || file.uploader != r.bot || file.Content == nil {
			return slackReply{Error: "file_not_found"}
		}
		listed[i] = file.describe(s.origin)
	}
	if id := r.Args.Get("channel_id"); id == "" {
		s.addViolationLocked(r.Call, "without channel_id the file stays private")
	} else if refusal := s.shareLocked(r, id, listed); refusal.Error != "" {
		return refusal
	}
	for _, entry := range listed {
		s.files[entry.ID].uploader = nil
	}
	return slackReply{Files: listed}
}

// shareLocked publishes one message, which makes a Post for each of its files.
func (s *Slack) shareLocked(r slackRequest, id string, files []slackFile) slackReply {
	channel, refusal := s.joinedChannelLocked(r.bot, id)
	if channel == nil {
		return refusal
	}
	message, post, refusal := s.composeLocked(r, channel, r.Args.Get("initial_comment"))
	if refusal.Error != "" {
		return refusal
	}
	message.Subtype = "file_share"
	message.Files = files
	s.publishLocked(channel, &message)
	for _, file := range files {
		post.ID = message.TS
		post.File = new(s.files[file.ID].File)
		s.posts = append(s.posts, post)
	}
	return slackReply{}
}

func (s *Slack) serveDownload(w http.ResponseWriter, r *http.Request) {
	bot, name := s.botOfToken(bearer(r))
	call := Call{Bot: name, Method: "download", Args: url.Values{"file": {r.PathValue("file")}}}
	s.serve(w, call, rawFault, func() response {
		file := s.files[r.PathValue("file")]
		if file == nil {
			return rawResponse{status: http.StatusNotFound}
		}
		if bot == nil || bot.revoked || bot.Token != bearer(r) || !slices.Contains(bot.scopes, "files:read") || file.Forbidden {
			return rawResponse{status: http.StatusFound, location: "/?redir=" + url.QueryEscape(r.URL.Path)}
		}
		return rawResponse{body: file.Content}
	})
}

func serveSignIn(w http.ResponseWriter, _ *http.Request) {
	rawResponse{body: []byte("<!DOCTYPE html><html><body>Sign in to Slack</body></html>")}.write(w)
}
