// Package githubsim is one GitHub host for tests, at the wire: the part of the REST
// API that the gateway uses, and real bare repositories over git's smart HTTP. It is
// written from GitHub's documentation, and is strict where that leaves room.
package githubsim

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chatbot/gateway/simtest"
)

// Sim is one host, with one token. A test that leaves a violation fails.
type Sim struct {
	simtest.Signal
	Token string

	t         testing.TB
	host, dir string

	mu     sync.Mutex // guards all below, and every Repo
	repos  map[string]*Repo
	grant  Grant
	faults []*Fault
	calls  []string
	// limitedUntil is when the primary rate limit resets, and quietUntil when the
	// client was last told that it may call again.
	limitedUntil, quietUntil time.Time
	lastComment              int
}

// Grant is what the token may do.
type Grant struct {
	// Scopes makes it a classic token, unless it is nil.
	Scopes []string
	// Permissions are a fine-grained token's, such as "issues=write".
	Permissions []string
}

// New serves github.com, or else an Enterprise server, with a token of the scope "repo".
func New(t testing.TB, network *simtest.Network, host string) *Sim {
	s := &Sim{Token: "ghp_" + rand.Text(), t: t, host: host, dir: t.TempDir(), repos: map[string]*Repo{}, grant: Grant{Scopes: []string{"repo"}}}
	web := http.NewServeMux()
	web.HandleFunc("/", s.serveGit)
	if host == "github.com" {
		network.Serve("api."+host, s.api())
	} else {
		web.Handle("/api/v3/", http.StripPrefix("/api/v3", s.api()))
	}
	network.Serve(host, web)
	return s
}

func (s *Sim) change() (done func()) {
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.Notify()
	}
}

func (s *Sim) violate(format string, args ...any) {
	s.t.Errorf("GitHub objects: "+format, args...)
}

// Allow changes what the token may do.
func (s *Sim) Allow(grant Grant) {
	defer s.change()()
	s.grant = grant
}

// Calls lists the requests that have been dealt with, as "METHOD path", oldest first.
func (s *Sim) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Repo is a repository. Set its fields before the first request.
type Repo struct {
	Private bool
	// NoDrafts is for a plan without draft pull requests.
	NoDrafts bool
	// MaxDiffFiles is the most files in a diff that is served whole, and MaxPatch the
	// most bytes in the patch of one file.
	MaxDiffFiles, MaxPatch int
	// Dir is the bare repository, and URL its address.
	Dir, URL string

	sim   *Sim
	name  string
	items []*Item
}

// Item is an issue or, if it has a Head, a pull request.
type Item struct {
	Number              int
	Title, Body, Author string
	Closed              bool
	Comments            []Comment
	// Head and Base are branches.
	Head, Base string
	Draft      bool
	// MovedTo is the repository that an issue was transferred to.
	MovedTo string

	created time.Time
	// merged lists the commits of a pull request that has been merged.
	merged []string
}

// Comment is a comment on an item.
type Comment struct {
	Author, Body string

	id      int
	created time.Time
}

// AddRepo makes "owner/name" a bare copy of a git repository.
func (s *Sim) AddRepo(name, from string) *Repo {
	r := &Repo{
		MaxDiffFiles: 300, MaxPatch: 1 << 20, sim: s, name: name,
		Dir: filepath.Join(s.dir, name+".git"), URL: "https://" + s.host + "/" + name + ".git",
	}
	if out, err := git(s.dir, "clone", "-q", "--bare", from, r.Dir); err != nil {
		s.t.Fatal(out, err)
	}
	defer s.change()()
	s.repos[name] = r
	return r
}

// Add files an item, as if long ago, and returns its number.
func (r *Repo) Add(item Item) int {
	defer r.sim.change()()
	return r.add(item, time.Now().Add(-24*time.Hour)).Number
}

func (r *Repo) add(item Item, at time.Time) *Item {
	item.Number, item.created = len(r.items)+1, at
	comments := item.Comments
	item.Comments = nil
	for _, comment := range comments {
		r.comment(&item, comment)
	}
	r.items = append(r.items, &item)
	return &item
}

func (r *Repo) comment(on *Item, c Comment) Comment {
	r.sim.lastComment++
	c.id, c.created = r.sim.lastComment, time.Now()
	on.Comments = append(on.Comments, c)
	return c
}

// Merge fast-forwards the base of a pull request, closes it and deletes its branch.
func (r *Repo) Merge(number int) {
	defer r.sim.change()()
	item := r.items[number-1]
	item.merged, item.Closed = r.commits(item), true
	for _, args := range [][]string{{"fetch", "-q", ".", item.Head + ":" + item.Base}, {"branch", "-qD", item.Head}} {
		if _, err := git(r.Dir, args...); err != nil {
			r.sim.t.Error(err)
		}
	}
}

// commits lists those of a pull request, oldest first.
func (r *Repo) commits(item *Item) []string {
	if item.merged != nil {
		return item.merged
	}
	out, _ := git(r.Dir, "rev-list", "--reverse", item.Base+".."+item.Head, "--")
	return strings.Fields(out)
}

// Items lists the issues and pull requests, oldest first.
func (r *Repo) Items() (items []Item) {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	for _, item := range r.items {
		items = append(items, *item)
	}
	return items
}

func git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = dir, gitEnv(), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}

func gitEnv() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

// tip returns the commit of a branch, or "".
func (r *Repo) tip(branch string) string {
	out, _ := git(r.Dir, "rev-parse", "-q", "--verify", "refs/heads/"+branch)
	return strings.TrimSpace(out)
}
