package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// askTimeout bounds a question to a source, and so the wait for one that is down.
const askTimeout = 20 * time.Second

// errNoCommit means that a source is an empty repository, or none at all.
var errNoCommit = errors.New("it has no commit")

// source is where a repo's commits come from. Only a [Push] ever writes to one.
type source struct {
	git     git
	address string // a path, or a URL without credentials
	branch  string
	login   login
	local   bool
	bare    bool
	partial bool // a partial clone, which has all files only for its last commit
}

// tip is the commit that new workspaces start from.
type tip struct {
	Commit string `json:"commit"`
	Branch string `json:"branch"` // empty for a detached HEAD
}

func openSource(ctx context.Context, g git, repo Repo, gitHub token) (*source, error) {
	if (repo.Path == "") == (repo.URL == "") {
		return nil, errors.New("set either path or url")
	}
	if repo.Branch != "" {
		if _, err := g.run(ctx, nil, "check-ref-format", "refs/heads/"+repo.Branch); err != nil {
			return nil, fmt.Errorf("%q is not a branch name: correct branch, or leave it out to follow HEAD", repo.Branch)
		}
	}
	if repo.URL != "" {
		address, login, err := splitLogin(repo.URL, gitHub)
		return &source{git: g.asOperator(), address: address, branch: repo.Branch, login: login}, err
	}
	s := &source{git: g, branch: repo.Branch, local: true}
	if err := s.inspect(ctx, repo.Path); err != nil {
		return nil, err
	}
	if _, err := s.tip(ctx); err != nil && !errors.Is(err, errNoCommit) {
		return nil, err
	}
	return s, nil
}

// inspect finds out what kind of folder path is.
func (s *source) inspect(ctx context.Context, path string) error {
	abs, err := filepath.Abs(path)
	if err == nil {
		s.address, err = filepath.EvalSymlinks(abs + "/")
	}
	if err != nil {
		return fmt.Errorf("cannot open the folder %q: correct path, or use url for a remote repository: %w", path, err)
	}
	out, err := s.git.run(ctx, nil, "-C", s.address, "rev-parse", "--is-inside-git-dir", "--git-common-dir", "--show-cdup")
	if err != nil {
		if !exists(filepath.Join(s.address, ".git")) && strings.Contains(err.Error(), "not a git repository") {
			return nil
		}
		return fmt.Errorf("cannot read %q: check that this user may read it, and that git status works there: %w", path, err)
	}
	facts := strings.Split(out+"\n\n", "\n")
	gitDir, up := facts[1], facts[2]
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(s.address, gitDir)
	}
	// Serving the whole repository would show more than the operator named.
	if s.bare = facts[0] == "true"; !s.bare && up != "" {
		return fmt.Errorf("%q lies inside the repository %q: give that path to share all of it, or run git init in the folder to share it alone",
			path, filepath.Join(s.address, up))
	}
	packs, _ := os.ReadDir(filepath.Join(gitDir, "objects", "pack")) // the fetch reports an unreadable one
	for _, pack := range packs {
		s.partial = s.partial || filepath.Ext(pack.Name()) == ".promisor"
	}
	return nil
}

func (s *source) ref() string {
	if s.branch == "" {
		return "HEAD"
	}
	return "refs/heads/" + s.branch
}

// hasFiles reports whether the source is a folder that can be copied.
func (s *source) hasFiles() bool { return s.local && !s.bare }

// tip asks the source where its branch is now.
func (s *source) tip(ctx context.Context) (tip, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, askTimeout, fmt.Errorf("no answer within %s", askTimeout))
	defer cancel()
	isRepo := !s.hasFiles() || exists(filepath.Join(s.address, ".git"))
	if isRepo {
		out, err := s.talk(ctx, s.git, "ls-remote", "--symref", "--", s.address, s.ref())
		if err != nil {
			return tip{}, err
		}
		if t := s.parseTip(out); t.Commit != "" {
			return t, nil
		}
	}
	if s.branch != "" {
		return tip{}, fmt.Errorf("%s has no branch %q: correct branch, or leave it out to follow HEAD", s.address, s.branch)
	}
	if isRepo {
		out, err := s.talk(ctx, s.git, "ls-remote", "--heads", "--", s.address)
		if err != nil {
			return tip{}, err
		}
		if _, rest, ok := strings.Cut(out, "refs/heads/"); ok {
			example, _, _ := strings.Cut(rest, "\n")
			return tip{}, fmt.Errorf("the HEAD of %s names no commit: set branch, for example to %q", s.address, example)
		}
	}
	return tip{}, errNoCommit
}

// stillAt spares a new thread the wait for git in the usual case: a local branch
// with a file of its own, which overrides a packed one. False means "ask git".
func (s *source) stillAt(known tip) bool {
	if !s.local || known.Branch == "" {
		return false
	}
	gitDir, ref := s.address, "refs/heads/"+known.Branch
	if !s.bare {
		gitDir = filepath.Join(gitDir, ".git")
	}
	holds := func(name, line string) bool {
		content, _ := os.ReadFile(filepath.Join(gitDir, name))
		return string(content) == line+"\n"
	}
	return (s.branch != "" || holds("HEAD", "ref: "+ref)) && holds(ref, known.Commit)
}

func (s *source) parseTip(listing string) tip {
	t := tip{Branch: s.branch}
	for line := range strings.Lines(listing) {
		value, ok := strings.CutSuffix(line, "\t"+s.ref()+"\n")
		if !ok {
			continue
		}
		if branch, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok {
			t.Branch = branch
		} else if !strings.HasPrefix(value, "ref: ") {
			t.Commit = value
		}
	}
	return t
}

// fetch brings the source's branch, and nothing else, into a mirror.
func (s *source) fetch(ctx context.Context, mirror string) error {
	return s.fetchRef(ctx, mirror, "+"+s.ref()+":"+tipRef)
}

func (s *source) fetchRef(ctx context.Context, gitDir, refspec string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("the fetch took over %s", fetchTimeout))
	defer cancel()
	args := []string{
		"-c", "fetch.unpackLimit=1",
		"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--update-shallow",
	}
	if s.partial {
		args = append(args, "--depth=1")
	}
	_, err := s.talk(ctx, s.git.on(gitDir), append(args, "--", s.address, refspec)...)
	return err
}

// reach runs a git command that reaches the source.
func (s *source) reach(ctx context.Context, g git, args ...string) (string, error) {
	args = append([]string{"-c", "http.lowSpeedLimit=100", "-c", "http.lowSpeedTime=60"}, args...)
	// The state directory may lie in a repository, whose config has no say here.
	cmd := g.with("GIT_CEILING_DIRECTORIES="+filepath.Dir(g.dir)).command(ctx, append(s.login.options(), args...)...)
	out, err := s.withLogin(ctx, cmd)
	if err != nil {
		return "", s.login.scrub(err)
	}
	return string(out), nil
}

// talk is reach for a command that reads, and adds the cure to its error.
func (s *source) talk(ctx context.Context, g git, args ...string) (string, error) {
	out, err := s.reach(ctx, g, args...)
	if err == nil {
		return out, nil
	}
	cure := "check the url, the network and the credentials (GITHUB_TOKEN for github.com or github_host, user:token@ in the url, or an SSH key and known host)"
	if s.local {
		cure = "check that it is still a repository that this user may read"
	}
	return "", fmt.Errorf("cannot read %s: %s: %w", s.address, cure, err)
}

func (s *source) withLogin(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	if s.login != (login{}) {
		socket, err := s.login.socket()
		if err != nil {
			return nil, err
		}
		defer socket.Close()
		cmd.ExtraFiles = []*os.File{socket}
	}
	return output(ctx, cmd, maxListing)
}
