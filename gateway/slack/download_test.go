package slack_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
)

var (
	graph  = simtest.File{Name: "graph.png", MIME: "image/png", Content: "\x89PNG\r\n\x1a\n\x00\xff\r\n--"}
	report = simtest.File{Name: "../a report?.html", MIME: "text/html", Content: "<!DOCTYPE html><html><body>3 passed</body></html>"}
)

// attached is what the handler hears of a draft's files.
func (w *world) attached(d slacksim.Draft) []gateway.Attachment {
	w.t.Helper()
	d.From, d.Mention = w.ada, true
	w.Say(d)
	got := settled(w, &w.messages)
	return got[len(got)-1].Attachments
}

func (w *world) share(file simtest.File, mode slacksim.FileMode) gateway.Attachment {
	w.t.Helper()
	return w.attached(slacksim.Draft{In: w.dev, Files: []simtest.File{file}, FileMode: mode})[0]
}

func TestAttachmentsArriveWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	files := []simtest.File{graph, report, {Name: "curl.log", MIME: "text/plain", Content: slacksim.SignInHTML}, {Name: "empty"}}
	for _, opts := range []slacksim.ChannelOptions{{}, {Shared: true}} {
		var got []simtest.File
		for _, a := range w.attached(slacksim.Draft{In: w.AddChannelWith("ops", opts), Files: files}) {
			content, err := w.platform.Download(t.Context(), a, a.Size)
			check(t, err)
			got = append(got, simtest.File{Name: a.Name, MIME: a.MIME, Content: string(content)})
		}
		equal(t, "files", got, files)
	}
}

func TestAStubThatCouldNotBeNamedStillDownloads(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	w.Fail(slacksim.Fault{Match: on("files.info"), Error: "internal_error", Times: 2})
	stub := w.attached(slacksim.Draft{In: w.AddChannelWith("ops", slacksim.ChannelOptions{Shared: true}), Files: []simtest.File{graph}})[0]
	content, err := w.platform.Download(t.Context(), stub, 100)
	check(t, err)
	equal(t, "name and content", []string{stub.Name, string(content)}, []string{"a file", graph.Content})
}

func TestFilesThatSlackDoesNotGiveSayWhy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	for mode, why := range map[slacksim.FileMode]string{slacksim.External: "another service", slacksim.Hidden: "hides it", slacksim.Deleted: "deleted"} {
		_, err := w.platform.Download(t.Context(), w.share(graph, mode), 100)
		says(t, err, why)
	}
	equal(t, "requests for files", w.count("download")+len(w.Visits()), 0)

	file := w.share(graph, slacksim.Hosted)
	for _, c := range []struct {
		fault slacksim.Fault
		why   string
	}{
		{slacksim.Fault{Match: on("download"), Status: slacksim.Hangup}, "download"},
		{slacksim.Fault{Match: on("download"), Status: http.StatusForbidden}, "403"},
		{slacksim.Fault{Match: on("files.info"), Status: http.StatusTooManyRequests, RetryAfter: time.Minute}, "rate limited"},
		{slacksim.Fault{}, "rate limited"}, // with no call, which would be a violation
	} {
		w.Fail(c.fault)
		_, err := w.platform.Download(t.Context(), file, 100)
		says(t, err, c.why)
	}
}

func TestASignInPageIsNeverTheFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	for _, how := range []slacksim.FileServer{slacksim.ServeSignInPage, slacksim.RedirectToSignIn} {
		w.SetFileServer(how)
		for _, file := range []simtest.File{graph, report} {
			for _, limit := range []int64{int64(len(file.Content)), 1 << 20} {
				content, err := w.platform.Download(t.Context(), w.share(file, slacksim.Hosted), limit)
				says(t, err, "sign-in page")
				equal(t, "content", content, nil)
			}
		}
	}
}

func TestTheTokenFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	file := w.share(graph, slacksim.Hosted)
	w.SetFileServer(slacksim.RedirectElsewhere)
	_, err := w.platform.Download(t.Context(), file, 100)
	says(t, err, "files.example.test", "not one of Slack's file hosts")

	w.SetFileServer(slacksim.RedirectToMirror)
	content, err := w.platform.Download(t.Context(), file, 100)
	check(t, err)
	equal(t, "content", string(content), graph.Content)
	equal(t, "visits", w.Visits(), []slacksim.Visit{{Host: "files.slack-edge.com"}})
}

func TestADownloadStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	file := w.share(graph, slacksim.Hosted)
	_, err := w.platform.Download(t.Context(), file, file.Size-1)
	equal(t, "too large by its announced size", errors.Is(err, gateway.ErrTooLarge), true)
	equal(t, "downloads", w.count("download"), 0)

	w.SetFileServer(slacksim.ServeEndlessly)
	_, err = w.platform.Download(t.Context(), file, 1<<16)
	equal(t, "too large by what came", errors.Is(err, gateway.ErrTooLarge), true)
}

func TestAnUploadKeepsEveryByte(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).signIn()
	thread := w.StartThread(w.ada, w.dev, "question").Thread
	file := gateway.File{Name: `a "b" é.png`, Content: strings.Repeat(graph.Content, 1000)}
	check(t, w.platform.Upload(t.Context(), gateway.Destination{Thread: thread}, file))
	post := w.Posts(thread)[0]
	equal(t, "file", gateway.File{Name: post.FileName, Content: post.File}, file)
}
