package discordsim

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

const fileHost = "cdn.discordapp.com"

// files is the state of the file host.
type files struct {
	attached map[uint64]simtest.File
	// signature is what a current address carries.
	signature string
	pages     bool
	redirect  string
}

// Share implements [simtest.Chat].
func (s *Sim) Share(from ids.User, in ids.Channel, text string, files ...simtest.File) simtest.Sent {
	defer s.change()()
	m := &message{in: s.channel(last(in)), author: s.user(from), content: s.At() + " " + text}
	for _, f := range files {
		s.attach(m, f)
	}
	return s.sent(s.add(m))
}

func (s *Sim) attach(m *message, f simtest.File) {
	id := s.newID()
	s.attached[id], m.files = f, append(m.files, id)
}

// attachmentsJSON leaves names as hostile as they were given, but for their spaces.
func (s *Sim) attachmentsJSON(m *message) []object {
	all := []object{}
	for _, id := range m.files {
		f := s.attached[id]
		name, now := strings.ReplaceAll(f.Name, " ", "_"), time.Now()
		o := object{"id": str(id), "filename": name, "size": len(f.Content), "url": fmt.Sprintf("https://%s/attachments/%d/%d/%s?ex=%x&is=%x&hm=%s&",
			fileHost, m.in.id, id, url.PathEscape(name), now.Add(24*time.Hour).Unix(), now.Unix(), s.signature)}
		if f.MIME != "" {
			o["content_type"] = f.MIME
		}
		all = append(all, o)
	}
	return all
}

// ServePages makes the file host answer 200 with an HTML page in place of every file, or stop.
func (s *Sim) ServePages(on bool) {
	defer s.change()()
	s.pages = on
}

// RedirectFiles makes the file host send every request on to an address, or with "" stop.
func (s *Sim) RedirectFiles(to string) {
	defer s.change()()
	s.redirect = to
}

// ExpireFiles does what a day would to the addresses given out so far.
func (s *Sim) ExpireFiles() {
	defer s.change()()
	s.signature = rand.Text()
}

func (s *Sim) serveFile(w http.ResponseWriter, r *http.Request) {
	status, f := s.findFile(w.Header(), r)
	w.Header().Set("Content-Type", cmp.Or(f.MIME, "application/octet-stream"))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, f.Content)
}

func (s *Sim) findFile(header http.Header, r *http.Request) (status int, f simtest.File) {
	defer s.change()()
	if r.Header.Get("Authorization") != "" {
		s.violate("download: the file host was sent credentials")
	}
	parts := append(strings.Split(r.URL.EscapedPath(), "/"), "", "", "")
	status = http.StatusOK
	f, found := s.attached[num(parts[3])]
	switch {
	case r.Method != http.MethodGet || parts[1] != "attachments" || !found || r.URL.Query().Get("hm") != s.signature:
		status, f = http.StatusNotFound, simtest.File{MIME: "text/plain", Content: "This content is no longer available."}
	case s.redirect != "":
		header.Set("Location", s.redirect)
		status, f = http.StatusFound, simtest.File{}
	case s.pages:
		f = simtest.File{MIME: "text/html; charset=utf-8", Content: "<!DOCTYPE html><html><body>Sign in to continue</body></html>"}
	}
	s.calls = append(s.calls, simtest.Call{Kind: "download", Status: status, At: time.Now()})
	return status, f
}
