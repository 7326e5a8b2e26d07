package github

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/internal/github/githubsim"
)

type fixture struct {
	*Client
	sim  *githubsim.Sim
	repo *githubsim.Repo
}

// start serves a private repository whose branches "topic" and "spare" add a.txt and big.txt.
func start(t *testing.T, host string, change func(*Config)) fixture {
	t.Parallel()
	git := exec.CommandContext(t.Context(), "sh", "-ec", `git init -q -b main; git config user.name A; git config user.email a@example.test
		git commit -q --allow-empty -m first; git checkout -q -b topic; echo one >a.txt; seq 100 >big.txt; git add .; git commit -qm second
		git branch spare`)
	git.Dir, git.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	network := simtest.NewNetwork(t)
	f := fixture{sim: githubsim.New(t, network, host)}
	f.repo = f.sim.AddRepo("acme/demo", git.Dir)
	f.repo.Private = true
	f.repo.Add(githubsim.Item{Title: "Bug", Comments: slices.Repeat([]githubsim.Comment{{Author: "eve", Body: "+1"}}, 250)})
	f.repo.Add(githubsim.Item{Title: "Change", Head: "topic", Base: "main"})
	cfg := Config{Token: f.sim.Token, TokenHost: host, Transport: network.Transport(), Settle: time.Millisecond}
	if change != nil {
		change(&cfg)
	}
	var err error
	if f.Client, err = New(Repo{host, "acme", "demo"}, cfg); err != nil {
		t.Fatal(err)
	}
	return f
}

func wantFailure(t *testing.T, err error, kind Kind, words string) {
	t.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Kind != kind || !strings.Contains(e.Text, words) {
		t.Errorf("got %v, want kind %d and %q", err, kind, words)
	}
}

func write() Write {
	return Write{ID: "x", Title: "T", Body: Marker("x"), Since: time.Now(), Before: func() error { return nil }}
}

func TestAnIssueIsReadToItsLastPageThroughShortRateLimits(t *testing.T) {
	f := start(t, "code.example.test", nil)
	f.sim.Exhaust(1500 * time.Millisecond)
	f.sim.Fail(githubsim.Fault{Method: "GET", Path: "/comments", RetryAfter: time.Second})
	issue, err := f.Issue(t.Context(), 1)
	if err != nil || issue.Title != "Bug" || len(issue.Comments) != 250 || issue.Unread != 0 {
		t.Errorf("got %q with %d comments: %v", issue.Title, len(issue.Comments), err)
	}
}

func TestEachFailureNamesItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		config func(*Config)
		spoil  func(fixture)
		number int
		kind   Kind
		words  string
	}{
		"missing":      {number: 9, kind: NotFound, words: "read issue #9 in acme/demo: GitHub finds no such thing (404). Check the number"},
		"pull request": {number: 2, kind: Rejected, words: "!review 2"},
		"bad token":    {config: func(c *Config) { c.Token = "old" }, kind: BadToken, words: "may have expired"},
		"other host's": {config: func(c *Config) { c.TokenHost = "code.example.test" }, kind: NotFound, words: "needs a GITHUB_TOKEN for github.com"},
		"scope":        {spoil: func(f fixture) { f.sim.Allow(githubsim.Grant{Scopes: []string{"gist", "public_repo"}}) }, kind: Forbidden, words: "scope “repo”"},
		"permission":   {spoil: func(f fixture) { f.sim.Allow(githubsim.Grant{}) }, kind: Forbidden, words: "“Issues: read”"},
		"primary":      {spoil: func(f fixture) { f.sim.Exhaust(20*time.Minute + 30*time.Second) }, kind: RateLimited, words: "hourly rate limit is reached. Try again in 20m"},
		"secondary": {
			spoil: func(f fixture) { f.sim.Fail(githubsim.Fault{Method: "GET", RetryAfter: time.Hour}) },
			kind:  RateLimited, words: "secondary rate limit is reached. Try again in 1h",
		},
		"outage":      {spoil: func(f fixture) { f.sim.Fail(githubsim.Fault{Method: "GET", Status: 503}) }, kind: Unclear, words: "503"},
		"transferred": {spoil: func(f fixture) { f.repo.Add(githubsim.Item{MovedTo: "acme/secrets"}) }, number: 3, kind: OtherRepo, words: "moved"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, PublicHost, c.config)
			if c.spoil != nil {
				c.spoil(f)
			}
			_, err := f.Issue(t.Context(), max(c.number, 1))
			wantFailure(t, err, c.kind, c.words)
			if calls := f.sim.Calls(); len(calls) != 1 {
				t.Errorf("calls: %q", calls)
			}
		})
	}
}

func TestADiffTooLargeToServeIsReadFileByFile(t *testing.T) {
	f := start(t, PublicHost, nil)
	f.repo.MaxDiffFiles, f.repo.MaxPatch = 1, 100
	pull, err := f.Pull(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	diff, err := f.Diff(t.Context(), pull)
	if err != nil || !diff.Pieced || diff.Missing != 1 || !strings.Contains(diff.Text, "+one") || !strings.Contains(diff.Text, "big.txt") {
		t.Errorf("got %+v: %v", diff, err)
	}
	f.repo.MaxPatch = 0
	_, err = f.Diff(t.Context(), pull)
	wantFailure(t, err, TooLarge, "too large for GitHub to serve")
}

func TestAWriteHappensOnceWhateverBecomesOfItsAnswer(t *testing.T) {
	writes := map[string]func(*testing.T, fixture) (Written, error){
		"comment": func(t *testing.T, f fixture) (Written, error) { return f.Comment(t.Context(), 1, write()) },
		"issue":   func(t *testing.T, f fixture) (Written, error) { return f.CreateIssue(t.Context(), write()) },
		"pull": func(t *testing.T, f fixture) (Written, error) {
			return f.OpenPull(t.Context(), "spare", "main", write())
		},
	}
	faults := map[string]githubsim.Fault{
		"lost":    {Method: "POST", Status: 502},
		"taken":   {Method: "POST", Status: 502, Effect: true},
		"late":    {Method: "POST", Status: 504, Late: 1},
		"limited": {Method: "POST", RetryAfter: time.Second},
	}
	for kind, do := range writes {
		for name, fault := range faults {
			t.Run(kind+" "+name, func(t *testing.T) {
				f := start(t, PublicHost, nil)
				if kind == "comment" && fault.Late > 0 {
					fault.Late = 3 // the pages of the first search
				}
				f.sim.Fail(fault)
				written, err := do(t, f)
				if n := strings.Count(fmt.Sprint(f.repo.Items()), Marker("x")); err != nil || n != 1 || !strings.HasPrefix(written.URL, "https://github.com/acme/demo/") {
					t.Errorf("written %d times, at %q: %v", n, written.URL, err)
				}
			})
		}
	}
}

func TestNothingIsSentAgainWhileGitHubCannotSayWhetherItWas(t *testing.T) {
	f := start(t, PublicHost, nil)
	f.sim.Fail(githubsim.Fault{Method: "POST", Status: 502, Effect: true})
	f.sim.Fail(githubsim.Fault{Method: "GET", Status: 403})
	w := write()
	_, err := f.CreateIssue(t.Context(), w)
	wantFailure(t, err, Unclear, "may or may not")

	w.Again, w.Before = true, func() error { return errors.New("it was sent again") }
	if written, err := f.CreateIssue(t.Context(), w); err != nil || written.Number != 3 {
		t.Errorf("got %v: %v", written, err)
	}
}

func TestAPullRequestIsADraftOrNothing(t *testing.T) {
	f := start(t, PublicHost, nil)
	f.repo.NoDrafts = true
	_, err := f.OpenPull(t.Context(), "spare", "main", write())
	wantFailure(t, err, Rejected, "Draft pull requests are not supported")
}
