package discord

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/simtest"
)

var (
	picture = simtest.File{Name: "graph.png", MIME: "image/png", Content: "\x89PNG\r\n\x1a\n\x00\xff"}
	webPage = simtest.File{Name: "report.html", MIME: "text/html", Content: "<!DOCTYPE html><p>mine"}
)

func (w *world) share(files ...simtest.File) gateway.Message {
	w.t.Helper()
	return w.message(w.Share(w.ann, w.general, "look", files...))
}

func (w *world) downloadFails(p replica, file gateway.Attachment, limit int64, want error) {
	w.t.Helper()
	if content, err := p.Download(w.t.Context(), file, limit); !errors.Is(err, want) || content != nil || strings.Contains(err.Error(), "hm=") {
		w.t.Errorf("Download of %s = %.40q, %v; want %q and no signature", file.Name, content, err, want)
	}
}

func TestDownload(t *testing.T) {
	w := newWorld(t, fast)
	w.start()
	files := []simtest.File{picture, webPage, {Name: "../notes.md"}, {Name: "log.txt", Content: "one"}, {Name: "log.txt", Content: "<html>two"}}
	m, p := w.share(files...), w.platform()
	for _, fetches := range []int{0, len(files)} {
		for i, a := range m.Attachments {
			content, err := p.Download(t.Context(), gateway.Attachment{Ref: a.Ref}, a.Size)
			w.check(err)
			same(t, "file", simtest.File{Name: a.Name, MIME: a.MIME, Content: string(content)}, files[i])
		}
		same(t, "fetches of the message", w.count("get-message"), fetches)
		w.ExpireFiles()
	}
	w.DeleteMessage(m.ID)
	w.downloadFails(replica{Platform: p}, m.Attachments[0], 100, errStaleAddress)
}

func TestAPageIsNotTakenForTheFile(t *testing.T) {
	w := newWorld(t, fast)
	p := w.start()
	w.ServePages(true)
	for _, file := range w.share(picture, webPage).Attachments {
		w.downloadFails(p, file, 1000, errPage)
	}
}

func TestADownloadStaysOnDiscordsFileHosts(t *testing.T) {
	w := newWorld(t, fast)
	p := w.start()
	file := w.share(picture).Attachments[0]
	w.net.Serve("elsewhere.test", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	for _, address := range []string{"https://elsewhere.test/a?hm=1", "https://cdn.discordapp.com@elsewhere.test/", "http://cdn.discordapp.com/a"} {
		w.RedirectFiles(address)
		w.downloadFails(p, file, 100, errForeignHost)
		w.downloadFails(p, gateway.Attachment{Ref: fileRef{URL: address}.String()}, 100, errForeignHost)
	}
	w.net.Serve("media.discordapp.net", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "moved") }))
	w.RedirectFiles("https://media.discordapp.net/a")
	content, err := p.Download(t.Context(), file, 100)
	w.check(err)
	same(t, "content", string(content), "moved")
}

func TestADownloadStopsAtItsLimit(t *testing.T) {
	w := newWorld(t, fast)
	p := w.start()
	file := w.share(picture).Attachments[0]
	w.downloadFails(p, file, file.Size-1, gateway.ErrTooLarge)
	same(t, "requests for a file known to be too large", w.count("download"), 0)

	w.net.Serve("cdn.discordapp.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(make([]byte, 64<<10))
		<-r.Context().Done() // the file never ends
	}))
	w.downloadFails(p, file, 1000, gateway.ErrTooLarge)
}

func TestAnyBytesAreUploaded(t *testing.T) {
	w := newWorld(t, fast)
	thread := w.question()
	w.check(w.platform().Upload(t.Context(), to(thread), gateway.File{Name: "a\r\n\r\nb.png", Content: picture.Content}))
	post := w.Posts(thread)[0]
	same(t, "file", []string{post.FileName, post.File}, []string{"a_b.png", picture.Content})
}
