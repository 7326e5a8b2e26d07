// Package workspace gives each thread a private clone of a repository, reads
// the thread's changes out of it, carries it to another state directory as a
// snapshot, and collects it when it is old.
//
// It keeps this in the state directory:
//
//	mirrors/<source>/            one branch of a source; never pruned
//	workspaces/<thread>/
//	    record.json              written last, so a half-made workspace has none
//	    kept.patch               the changes of a collected or restored workspace
//	    home.tar.gz              the agent's files, from Restore until Acquire
//	    stamp                    the caller's note of how current this is
//	    root/checkout, root/home the agent's
//
// Once an agent has had it, everything under root is hostile. Git is never
// pointed at it again, and it is read without following a symbolic link.
package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	defaultMaxAge   = 7 * 24 * time.Hour
	defaultMaxBytes = 10 << 30
)

var (
	// ErrNoWorkspace means that the thread has neither a workspace nor a kept patch.
	ErrNoWorkspace = errors.New("the thread has no workspace")
	// ErrOtherRepo means that the thread's workspace holds another repo. Remove it first.
	ErrOtherRepo = errors.New("the thread's workspace holds another repo")
	// ErrDiskFull means that the workspaces in use already exceed the disk cap.
	ErrDiskFull = errors.New("the workspaces in use fill the disk cap")
	// ErrTooLarge means that a file, a patch or the copy of a folder would pass its bound in size or time.
	ErrTooLarge = errors.New("too large")
	// ErrLost means that the thread's changes, or some of them, are gone.
	ErrLost = errors.New("changes were lost")
	// ErrStale means that a fetch failed, but an earlier commit is at hand.
	ErrStale = errors.New("using the last known commit")
)

// Repo is a source of workspaces. It has a Path or a URL.
type Repo struct {
	Name, Path, URL string
	// Branch is empty for the source's HEAD.
	Branch string
}

// Options configure a Manager.
type Options struct {
	// Dir is the state directory.
	Dir   string
	Repos []Repo
	// GitHubToken is offered to GitHubHost, over https, and nowhere else. No host means github.com.
	GitHubToken, GitHubHost string
	// Private lists files and folders, such as the config, that are left out
	// when a folder without commits is copied. Dir always is.
	Private []string
	// Marks are environment variables by which to find what git has started. Git dies
	// with this process, but its helpers, such as git-remote-https and ssh, do not.
	Marks []string
	// MaxAge is how long an unused workspace stays. Zero means a week.
	MaxAge time.Duration
	// MaxBytes caps all workspaces together. Zero means 10 GiB.
	MaxBytes int64
	Log      *slog.Logger
}

// Manager owns the mirrors and workspaces of one state directory. It is safe
// for concurrent use.
type Manager struct {
	dir      string
	git      git
	token    token
	mirrors  map[string]*mirror // by repo name
	private  []string
	maxAge   time.Duration
	maxBytes int64
	bounds   bounds
	log      *slog.Logger

	mu    sync.Mutex // guards slots and their counts; nothing is taken under it
	slots map[string]*slot
}

// RepoError says which repo cannot be used.
type RepoError struct {
	Name string
	Err  error
}

func (e *RepoError) Error() string { return fmt.Sprintf("repo %q: %v", e.Name, e.Err) }

func (e *RepoError) Unwrap() error { return e.Err }

// Open checks the repos as far as that needs no network. It deletes nothing,
// so a second process may open the directory of a running one.
func Open(ctx context.Context, opts Options) (*Manager, error) {
	dir, err := prepareStateDir(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("prepare state_dir %q: %w", opts.Dir, err)
	}
	m := &Manager{
		dir:      dir,
		token:    token{cmp.Or(opts.GitHubHost, "github.com"), opts.GitHubToken},
		mirrors:  map[string]*mirror{},
		private:  append([]string{dir}, opts.Private...),
		maxAge:   cmp.Or(opts.MaxAge, defaultMaxAge),
		maxBytes: cmp.Or(opts.MaxBytes, defaultMaxBytes),
		bounds:   defaultBounds,
		log:      cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
		slots:    map[string]*slot{},
	}
	if m.git, err = findGit(filepath.Join(dir, "git-home"), opts.Marks); err != nil {
		return nil, err
	}
	for _, repo := range opts.Repos {
		if m.mirrors[repo.Name] != nil {
			return nil, fmt.Errorf("repo %q is listed twice: rename one", repo.Name)
		}
		src, err := openSource(ctx, m.git, repo, m.token)
		if err != nil {
			return nil, &RepoError{Name: repo.Name, Err: err}
		}
		if src.address == dir {
			return nil, &RepoError{Name: repo.Name, Err: errors.New("it is the state_dir itself: give state_dir a folder of its own")}
		}
		m.mirrors[repo.Name] = newMirror(repo.Name, m.mirrorDir(digest(repo.Name+"\x00"+src.address+"\x00"+repo.Branch)), src)
	}
	return m, nil
}

// prepareStateDir returns dir without symbolic links, so that the paths given
// to an agent are the ones that it sees itself.
func prepareStateDir(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("the path is empty")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for _, sub := range []string{"mirrors", "workspaces"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(dir)
}

// Sync makes or refreshes a repo's mirror. The error is an [ErrStale] if
// workspaces can still be made from an earlier commit.
func (m *Manager) Sync(ctx context.Context, repo string) error {
	mir, err := m.mirror(repo)
	if err != nil {
		return err
	}
	if _, err := mir.refresh(ctx); err != nil {
		return fmt.Errorf("repo %q: %w", repo, err)
	}
	return nil
}

func (m *Manager) mirror(repo string) (*mirror, error) {
	mir := m.mirrors[repo]
	if mir == nil {
		return nil, fmt.Errorf("there is no repo named %q", repo)
	}
	return mir, nil
}

func (m *Manager) mirrorDir(key string) string { return filepath.Join(m.dir, "mirrors", key) }

// digest turns any text into a file name.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
