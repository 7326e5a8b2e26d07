package workspace

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"chatbot/internal/ids"
)

const password = "s3cr3t/PASS"

// remote serves a repo over HTTPS to the user "bot".
type remote struct {
	*httptest.Server
	repo     string
	requests atomic.Int32
	instead  atomic.Pointer[http.HandlerFunc]
}

func serve(t *testing.T) *remote {
	t.Helper()
	r := &remote{repo: newRepo(t, "")}
	program, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + r.repo, "GIT_HTTP_EXPORT_ALL=1"}}
	r.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.requests.Add(1)
		if user, pass, _ := req.BasicAuth(); user != "bot" || pass != password {
			challenge(w)
		} else if instead := r.instead.Load(); instead != nil {
			(*instead)(w, req)
		} else {
			backend.ServeHTTP(w, req)
		}
	}))
	t.Cleanup(r.Close)

	home := t.TempDir()
	must(t, os.WriteFile(home+"/ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(home+"/.gitconfig", []byte("[credential]\n\thelper = store\n"), 0o600))
	for name, value := range map[string]string{
		"HOME": home, "SSL_CERT_FILE": home + "/ca.pem", "GIT_SSL_CAINFO": home + "/ca.pem", "GIT_CONFIG_GLOBAL": home + "/.gitconfig", "no_proxy": "*",
	} {
		t.Setenv(name, value)
	}
	return r
}

func challenge(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Basic")
	w.WriteHeader(http.StatusUnauthorized)
}

func (r *remote) answer(handler http.HandlerFunc) { r.instead.Store(&handler) }

func (r *remote) url() string {
	return strings.Replace(r.URL, "://", "://bot:s3cr3t%2FPASS@", 1) + "/.git"
}

func TestCredentialsGoOnlyToTheServer(t *testing.T) {
	r := serve(t)
	spy := t.TempDir()
	sh(t, spy, `printf '#!/bin/sh\n(echo "$@"; env) >>"%s/seen"\nexec "%s" "$@"\n' "$PWD" "$(command -v git)" >git; chmod +x git`)
	t.Setenv("PATH", spy+":"+os.Getenv("PATH"))
	t.Setenv("SLACK_BOT_TOKEN", "s3cr3t")
	m := open(t, Repo{URL: r.url()}, Options{GitHubToken: "s3cr3t"})
	equal(t, "files", names(t, acquire(t, m, "t")), "a.txt dir/b.txt")
	equal(t, "spied on", strings.Contains(sh(t, spy, "cat seen"), "fetch"), true)
	for _, dir := range []string{m.dir, spy, os.Getenv("HOME")} {
		for name, content := range snapshot(t, dir) {
			equal(t, "secret in "+name, strings.Contains(content, "s3cr3t"), false)
		}
	}

	r.answer(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no entry for "+password, http.StatusForbidden)
	})
	err := open(t, Repo{URL: r.url()}, Options{}).Sync(t.Context(), "demo")
	wantText(t, err, `repo "demo"`, "no entry for ***", "check the url")
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	r := serve(t)
	var reached, leaked atomic.Bool
	other := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		reached.Store(true)
		if req.Header.Get("Authorization") != "" {
			leaked.Store(true)
		}
		challenge(w)
	}))
	defer other.Close()
	redirect := func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, other.URL+req.RequestURI, http.StatusFound)
	}
	r.answer(redirect)
	eager := httptest.NewTLSServer(http.HandlerFunc(redirect))
	defer eager.Close()
	// One redirects after the login, and one before it.
	for _, url := range []string{r.url(), (&remote{Server: eager}).url()} {
		wantText(t, open(t, Repo{URL: url}, Options{}).Sync(t.Context(), "demo"), "cannot read")
	}
	equal(t, "reached, leaked", [2]bool{reached.Load(), leaked.Load()}, [2]bool{true, false})
}

func TestMissingCredentialsFailWithoutAPrompt(t *testing.T) {
	r := serve(t)
	wantText(t, open(t, Repo{URL: r.URL + "/.git"}, Options{}).Sync(t.Context(), "demo"), "prompts disabled", "GITHUB_TOKEN")
}

func TestFetchesAreSharedAndMayFail(t *testing.T) {
	r := serve(t)
	must(t, open(t, Repo{URL: r.url()}, Options{}).Sync(t.Context(), "demo"))
	once := r.requests.Swap(0)
	m := open(t, Repo{URL: r.url()}, Options{})
	var group errgroup.Group
	for i := range 4 {
		group.Go(func() error {
			_, err := m.Acquire(t.Context(), ids.Thread(fmt.Sprint(i)), "demo")
			return err
		})
	}
	must(t, group.Wait())
	equal(t, "requests", r.requests.Load(), once)

	next := sh(t, r.repo, "git commit -q --allow-empty -m next; git rev-parse HEAD")
	m.mirrors["demo"].validUntil = time.Time{}
	equal(t, "after the window", acquire(t, m, "later").Commit, next)

	r.answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	m = open(t, Repo{URL: r.url()}, Options{Dir: m.dir})
	wantIs(t, m.Sync(t.Context(), "demo"), ErrStale)
	w := acquire(t, m, "outage")
	wantText(t, w.Stale, "502")
	equal(t, "during an outage", w.Commit, next)
}

func TestSilentServerIsLeftWhenTheCallerGivesUp(t *testing.T) {
	r := serve(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.answer(func(_ http.ResponseWriter, req *http.Request) {
		cancel()
		<-req.Context().Done() // ends only if git's own child is killed too
	})
	m := open(t, Repo{URL: r.url()}, Options{})
	wantIs(t, m.Sync(ctx, "demo"), context.Canceled)
	r.instead.Store(nil)
	must(t, m.Sync(t.Context(), "demo"))
}

func TestEmptyRemoteGivesAnEmptyWorkspace(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, "git init -q --bare")
	w := acquire(t, open(t, Repo{URL: "file://" + filepath.ToSlash(dir)}, Options{}), "t")
	equal(t, "read-only and empty", w.ReadOnly && names(t, w) == "", true)
}

func TestGitHubTokenIsOnlyForGitHub(t *testing.T) {
	for url, want := range map[string]string{
		"https://github.com/a/b":              "TOKEN",
		"https://GitHub.com:443/a/b":          "TOKEN",
		"https://me:own@github.com/a/b":       "own",
		"http://github.com/a/b":               "",
		"https://github.com:8443/a/b":         "",
		"https://github.com.example.test/a":   "",
		"https://github.com@example.test/a":   "",
		"https://example.test/github.com/a/b": "",
		"git@github.com:a/b":                  "",
		"ssh://git@github.com/a/b":            "",
	} {
		_, login, err := splitLogin(url, token{"github.com", "TOKEN"})
		must(t, err)
		equal(t, url, login.password, want)
	}
}

func TestBadURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{
		"https://u:s3cr3t%@example.test/r", "https://u:1/s3cr3t@example.test/r", "https://u:1#s3cr3t@example.test/r",
		"https://example.test/r?token=s3cr3t", "ssh://u:s3cr3t@example.test/r", "u:s3cr3t@example.test/r", "https://u:s3cr3t%0a@example.test/r",
	} {
		if _, _, err := splitLogin(url, token{}); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
