package slacksim

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
)

const (
	fileHost    = "files.slack.com"
	mirrorHost  = "files.slack-edge.com"
	foreignHost = "files.example.test"
	signInHost  = "acme.slack.com"
	filePath    = "/files-pri/" + teamID + "-"
)

// SignInHTML is Slack's sign-in page.
const SignInHTML = `<!DOCTYPE html><html lang="en-US"><head><title>Slack</title></head><body>Sign in to Acme</body></html>`

// FileMode is how an attached file is kept.
type FileMode int

// The ways in which a file is kept.
const (
	Hosted   FileMode = iota
	External          // a link to another service, with that service's address
	Hidden            // past a free workspace's limit: its id is all that shows
	Deleted           // since its message was sent
)

// FileServer is a way for files.slack.com to answer a download that has the token.
type FileServer int

// The ways in which the file server answers.
const (
	ServeFile         FileServer = iota
	ServeSignInPage              // with status 200
	ServeEndlessly               // far more than the file's announced size
	RedirectToSignIn             // as it does without the token
	RedirectToMirror             // another host of Slack's, which serves the file to anyone
	RedirectElsewhere            // a host that is not Slack's, which does too
)

// SetFileServer changes how downloads are answered from now on.
func (s *Sim) SetFileServer(how FileServer) {
	defer s.change()()
	s.fileServer = how
}

// Visit is a request to a host that a download was sent on to.
type Visit struct {
	Host     string
	SawToken bool // which is also a violation
}

// Visits lists the requests to the mirror, the sign-in page and the host that is not Slack's.
func (s *Sim) Visits() []Visit { return snapshot(s, &s.visits) }

type file struct {
	id, name, mime, content string
	mode                    FileMode
}

func (s *Sim) addFile(f file) file {
	f.id = s.newID("F")
	s.files[f.id] = f
	return f
}

func (f file) wire() object {
	if f.mode == Hidden {
		return object{"id": f.id, "mode": "hidden_by_limit"}
	}
	host, mode := fileHost, "hosted"
	if f.mode == External {
		host, mode = foreignHost, "external"
	}
	return object{
		"id": f.id, "name": f.name, "title": f.name, "mimetype": f.mime, "size": len(f.content), "file_access": "visible",
		"mode": mode, "is_external": f.mode == External, "url_private": "https://" + host + filePath + f.id + "/" + url.PathEscape(f.name),
	}
}

func (s *Sim) fileInfo(r *request) response {
	f, ok := s.files[r.arg("file")]
	switch {
	case !ok:
		return refusal("file_not_found")
	case f.mode == Deleted:
		return refusal("file_deleted")
	}
	return success(object{"file": f.wire()})
}

func (s *Sim) fileRoute(r *request) func(*request) response {
	if r.Method != http.MethodGet {
		return s.uploadRoute(r)
	}
	r.method = "download"
	return s.download
}

func (s *Sim) download(r *request) response {
	how := s.fileServer
	if r.Header.Get("Authorization") != "Bearer "+BotToken || s.revoked[BotToken] || !s.app.may("files:read") {
		how = RedirectToSignIn
	}
	switch how {
	case ServeFile:
		return s.serveFile(r)
	case ServeSignInPage:
		return signInPage()
	case ServeEndlessly:
		return response{status: http.StatusOK, text: strings.Repeat("more ", 1<<10), endless: true}
	default:
		host := map[FileServer]string{RedirectToSignIn: signInHost, RedirectToMirror: mirrorHost, RedirectElsewhere: foreignHost}[how]
		return response{status: http.StatusFound, header: http.Header{"Location": {"https://" + host + r.URL.EscapedPath() + "?sig=secret"}}}
	}
}

func signInPage() response {
	return response{status: http.StatusOK, text: SignInHTML, header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}}
}

// serveFile gives an HTML file the same headers as the sign-in page, which is the harder case.
func (s *Sim) serveFile(r *request) response {
	id, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, filePath), "/")
	f, ok := s.files[id]
	if !ok {
		return response{status: http.StatusNotFound}
	}
	return response{status: http.StatusOK, text: f.content, header: http.Header{"Content-Type": {cmp.Or(f.mime, "application/octet-stream")}}}
}

// visitRoute serves the hosts that must never see the token.
func (s *Sim) visitRoute(r *request) func(*request) response {
	r.method = "visit"
	return func(r *request) response {
		visit := Visit{Host: r.Host, SawToken: strings.Contains(string(marshal(r.Header))+r.RequestURI+string(r.body), BotToken)}
		if s.visits = append(s.visits, visit); visit.SawToken {
			s.violate("the bot token went to %s", r.Host)
		}
		if r.Host == signInHost {
			return signInPage()
		}
		return s.serveFile(r)
	}
}
