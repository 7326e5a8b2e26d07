package slacksim

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const uploadPath = "/upload/v1/secret-upload-"

// upload is a file between the first and the last of the three calls that share it.
type upload struct {
	file
	length int
}

func (s *Sim) startUpload(r *request) response {
	length, _ := strconv.Atoi(r.arg("length"))
	if length <= 0 || r.arg("filename") == "" {
		return s.reject(r, "invalid_arguments", "a file needs a name and a length")
	}
	u := &upload{file{id: s.newID("F"), name: r.arg("filename")}, length}
	s.uploads[u.id] = u
	return success(object{"file_id": u.id, "upload_url": "https://" + fileHost + uploadPath + u.id})
}

func (s *Sim) uploadRoute(r *request) func(*request) response {
	r.method = "upload_url"
	return func(r *request) response {
		u, content := s.uploads[strings.TrimPrefix(r.URL.Path, uploadPath)], uploaded(r)
		if u == nil || len(content) != u.length {
			s.violate("upload_url: unknown, or not the length that was announced")
			return response{status: http.StatusBadRequest}
		}
		u.content = string(content)
		return response{status: http.StatusOK, text: "OK - " + strconv.Itoa(u.length)}
	}
}

// uploaded is the first part of a multipart body, or else the whole.
func uploaded(r *request) []byte {
	copied := *r.Request
	copied.Body = io.NopCloser(bytes.NewReader(r.body))
	parts, err := copied.MultipartReader()
	if err != nil {
		return r.body
	}
	part, err := parts.NextPart()
	if err != nil {
		return nil
	}
	content, _ := io.ReadAll(part) // a short read fails for its length
	return content
}

func (s *Sim) completeUpload(r *request) response {
	var named []struct{ ID string }
	if err := json.Unmarshal([]byte(r.arg("files")), &named); err != nil || len(named) != 1 {
		return s.reject(r, "invalid_arguments", "one file is simulated")
	}
	u := s.uploads[named[0].ID]
	if u == nil || u.content == "" {
		return s.reject(r, "file_not_found", "not uploaded, or completed already")
	}
	m, code := s.compose(r, "channel_id")
	if code != "" {
		return refusal(code)
	}
	delete(s.uploads, u.id)
	s.files[u.id] = u.file
	m.subtype, m.files = "file_share", []file{u.file}
	s.show(m, content{text: r.arg("initial_comment")})
	s.publish(m)
	return success(object{"files": []object{{"id": u.id, "title": u.name}}})
}
