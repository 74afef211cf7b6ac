package slacktest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"
	"strconv"
)

// File is a snapshot of an uploaded file.
type File struct {
	ID       string
	Name     string
	Title    string
	Data     []byte
	Channel  string // where it is to be shared, if anywhere
	ThreadTS string
	TS       string // the message that shares it; empty until people can see it

	size      int // as announced
	completed bool
	comment   draft
}

// HoldShares keeps completed uploads out of their channels, and out of the shares in files.info,
// until ReleaseShares. Messages that are posted meanwhile land first.
func (s *Server) HoldShares() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sharesHeld = true
}

// ReleaseShares shares the held files, and lets later ones through at once.
func (s *Server) ReleaseShares() {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.sharesHeld = false
	s.shareFiles()
}

func (s *Server) shareFiles() {
	if s.sharesHeld {
		return
	}
	for _, f := range s.files {
		if f.Channel != "" && f.TS == "" {
			f.TS = s.addMessage(Message{Channel: f.Channel, ThreadTS: f.ThreadTS, User: BotUser, File: f.ID}, f.comment).TS
		}
	}
}

func (s *Server) findFile(id string) *File {
	for _, f := range s.files {
		if f.ID == id {
			return f
		}
	}
	return nil
}

func (s *Server) startUpload(p params) (object, *refusal) {
	size, _ := strconv.Atoi(p["length"])
	if size <= 0 {
		return nil, malformed("invalid_arguments", "length must be a positive number, not %q", p["length"])
	}
	f := &File{ID: s.newID("F"), Name: p["filename"], size: size}
	s.files = append(s.files, f)
	return object{"file_id": f.ID, "upload_url": "http://" + s.address + "/upload/" + f.ID}, nil
}

// upload takes a file's bytes, as the whole body or as the first part of a multipart form.
func (s *Server) upload(req request) (object, *refusal) {
	f := s.findFile(req.id)
	if f == nil || f.completed {
		return nil, refuse("file_not_found")
	}
	data, err := uploadedBytes(req)
	if err != nil {
		return nil, malformed("invalid_form_data", "%v", err)
	}
	if len(data) != f.size {
		return nil, malformed("invalid_arguments", "got %d bytes, but length was %d", len(data), f.size)
	}
	f.Data = data
	return object{}, nil
}

func uploadedBytes(req request) ([]byte, error) {
	mediaType, attributes, _ := mime.ParseMediaType(req.contentType)
	if mediaType != "multipart/form-data" {
		return req.body, nil
	}
	part, err := multipart.NewReader(bytes.NewReader(req.body), attributes["boundary"]).NextPart()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(part)
}

func (s *Server) completeUpload(p params) (object, *refusal) {
	var listed []struct{ ID, Title string }
	if err := json.Unmarshal([]byte(p["files"]), &listed); err != nil {
		return nil, malformed("invalid_arguments", "files: %v", err)
	}
	if len(listed) != 1 || p["channels"] != "" {
		return nil, malformed("invalid_arguments", "the emulator shares one file at a time, in one channel_id")
	}
	f := s.findFile(listed[0].ID)
	if f == nil || f.completed {
		return nil, refuse("file_not_found")
	}
	if f.Data == nil {
		return nil, malformed("file_not_found", "nothing was uploaded for %s", f.ID)
	}
	var comment draft
	var thread string
	var refused *refusal
	if p["initial_comment"] != "" || p["blocks"] != "" {
		comment, refused = s.readDraft(params{"text": p["initial_comment"], "blocks": p["blocks"]})
		if refused != nil {
			return nil, refused
		}
	}
	if p["channel_id"] != "" {
		thread, refused = s.checkDestination(p["channel_id"], p["thread_ts"])
		if refused != nil {
			return nil, refused
		}
	}
	f.completed = true
	f.Title = cmp.Or(listed[0].Title, f.Name)
	f.Channel = p["channel_id"]
	f.ThreadTS = thread
	f.comment = comment
	s.shareFiles()
	return object{"files": []object{{"id": f.ID, "title": f.Title}}}, nil
}

func (s *Server) fileInfo(p params) (object, *refusal) {
	f := s.findFile(p["file"])
	if f == nil || !f.completed {
		return nil, refuse("file_not_found")
	}
	shares := object{}
	if f.TS != "" {
		share := object{"ts": f.TS, "team_id": Team}
		if f.ThreadTS != "" {
			share["thread_ts"] = f.ThreadTS
		}
		kind := "public"
		if c := s.channels[f.Channel]; c.private || c.dmWith != "" {
			kind = "private"
		}
		shares[kind] = object{f.Channel: []object{share}}
	}
	return object{"file": object{
		"id": f.ID, "name": f.Name, "title": f.Title, "size": f.size, "user": BotUser, "shares": shares,
	}}, nil
}
