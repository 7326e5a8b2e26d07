package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// access is what an agent may do at a path. Given two for one path, the later
// constant holds.
type access int

const (
	absent access = iota
	system        // read-only
	closed        // hidden, unless it is listed or needed
	writable
	readable
	hidden
	private // the sandbox has its own
)

func (a access) visible() bool { return a == system || a == writable || a == readable }

var (
	systemDirs = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt",
		"/nix", "/gnu", "/run/current-system", "/sys/devices/system/cpu", "/var/lib/ca-certificates",
	}
	// systemFiles are needed even where they lead out of systemDirs.
	systemFiles = []string{
		"/etc/resolv.conf", "/etc/hosts", "/etc/localtime", "/etc/ssl/certs", "/etc/ssl/cert.pem",
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/home/linuxbrew/.linuxbrew",
	}
	certificateVariables = []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"}
	// settingsDir is the system directory in which a host keeps its credentials.
	settingsDir = "/etc"
	privateDirs = map[string]string{"/proc": "--proc", "/dev": "--dev", "/tmp": "--tmpfs"}
)

// view is the file system as an agent will see it.
type view struct {
	rules    map[string]access // by real path
	links    map[string]string
	writable []string // real paths
}

func newView(spec Spec, command []string) (*view, error) {
	v := &view{rules: map[string]access{}, links: map[string]string{}}
	for dir := range privateDirs {
		v.rules[dir] = private
	}
	for _, path := range spec.Writable {
		if p, err := resolve(path); err == nil && path != "" {
			v.writable = append(v.writable, p.real)
		}
	}
	err := errors.Join(
		v.list(system, systemDirs...), v.list(writable, spec.Writable...), v.list(readable, spec.Readable...), v.list(hidden, spec.Hidden...),
	)
	if err != nil {
		return nil, err
	}
	if os.Geteuid() != 0 { // root's agents run as a user to whom nothing belongs
		v.closeSettings()
	}
	for _, path := range systemFiles {
		v.need(path)
	}
	for _, name := range certificateVariables {
		// A file gets a rule even where it shows already, so that root lends it.
		if path, _ := v.need(os.Getenv(name)); isFile(path) {
			v.rules[path] = max(v.rules[path], readable)
		}
	}
	v.needCommand(command, maxInterpreters)
	for _, program := range spec.Programs {
		v.needCommand(program, maxInterpreters)
	}
	v.pinParents()
	return v, nil
}

func (v *view) list(a access, paths ...string) error {
	for _, path := range paths {
		p, err := resolve(path)
		// What we cannot reach, the agent cannot either.
		if path == "" || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) {
			continue
		} else if err != nil {
			return err
		}
		if a != hidden {
			if link := v.planted(p); link != "" {
				return fmt.Errorf("%s is a symbolic link that the agent can change, and it leads out of the writable folder: list its target instead", link)
			}
			maps.Copy(v.links, p.links)
		}
		v.rules[p.real] = max(v.rules[p.real], a)
	}
	return nil
}

// closeSettings hides the settings that this user may read and others may not. That
// is how a service's environment file, with the gateway's own secrets, is often kept.
func (v *view) closeSettings() {
	top, err := resolve(settingsDir)
	if err != nil {
		return
	}
	_ = filepath.WalkDir(top.real, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // what we cannot reach, the agent cannot either
		}
		others, ours := fs.FileMode(unix.S_IROTH), uint32(unix.R_OK)
		if entry.IsDir() {
			others, ours = unix.S_IXOTH, unix.X_OK
		}
		if info, err := entry.Info(); err == nil && info.Mode()&others == 0 && v.at(path) == system && unix.Access(path, ours) == nil {
			v.rules[path] = closed
		}
		return nil
	})
}

// planted returns a link on the way to p by which an agent could have chosen
// what to be shown.
func (v *view) planted(p place) string {
	for link := range p.links {
		for _, dir := range v.writable {
			if within(link, dir) && !within(p.real, dir) {
				return link
			}
		}
	}
	return ""
}

// need makes a path readable unless it is visible already. It returns the real
// path, and whether an agent can have had no hand in what is there.
func (v *view) need(path string) (resolved string, trusted bool) {
	p, err := resolve(path)
	if path == "" || err != nil || v.planted(p) != "" {
		return "", false
	}
	maps.Copy(v.links, p.links)
	if !v.at(p.real).visible() {
		v.rules[p.real] = max(v.rules[p.real], readable)
	}
	return p.real, v.at(p.real).visible() && !slices.ContainsFunc(v.writable, func(dir string) bool { return within(p.real, dir) })
}

// at returns the access that holds at a real path.
func (v *view) at(path string) access { return cmp.Or(v.rules[path], v.above(path)) }

// above returns the access that would hold at a path without a rule of its own.
func (v *view) above(path string) access {
	for _, dir := range parents(path) {
		if a := v.rules[dir]; a != absent {
			return a
		}
	}
	return absent
}

// eachBetween visits the directories that lie between a rule and the one above
// it, where that one is outer.
func (v *view) eachBetween(outer access, visit func(dir string)) {
	var between []string
	for path := range v.rules {
		if v.above(path) == outer {
			dirs := parents(path)
			between = append(between, dirs[:slices.IndexFunc(dirs, func(dir string) bool { return v.rules[dir] != absent })]...)
		}
	}
	for _, dir := range between {
		visit(dir)
	}
}

// pinParents makes mount points of the directories above a guarded path within
// a writable one. Otherwise an agent could rename one, and find the path
// unguarded the next time.
func (v *view) pinParents() {
	v.eachBetween(writable, func(dir string) { v.rules[dir] = writable })
}

// hideUnenterable hides the system directories that bubblewrap, once it is no
// longer root, could not enter to mount something beneath them.
func (v *view) hideUnenterable() {
	v.eachBetween(system, func(dir string) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			v.rules[dir] = hidden
		}
	})
}

func (v *view) workingDir(dir string) (string, error) {
	if dir == "" {
		return "/", nil
	}
	p, err := resolve(dir)
	if err != nil {
		return "", fmt.Errorf("working directory: %w", err)
	}
	if !v.at(p.real).visible() {
		return "", fmt.Errorf("the working directory %s would not be visible: list it as readable or writable, and not as hidden", dir)
	}
	return p.real, nil
}

// args returns bubblewrap's options for the view, outer paths first. Source
// says where bubblewrap finds a visible path.
func (v *view) args(source func(access, string) string) []string {
	var args []string
	for _, path := range slices.Sorted(maps.Keys(v.rules)) {
		switch a := v.rules[path]; {
		case a == private:
			args = append(args, privateDirs[path], path)
		case a == writable:
			args = append(args, "--bind", source(a, path), path)
		case a.visible():
			args = append(args, "--ro-bind", source(a, path), path)
		case !v.above(path).visible(): // nothing to hide
		case isDir(path):
			args = append(args, "--tmpfs", path)
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	for _, link := range slices.Sorted(maps.Keys(v.links)) {
		// Bubblewrap fills these two itself.
		if !v.above(link).visible() && !within(link, "/proc") && !within(link, "/dev") {
			args = append(args, "--symlink", v.links[link], link)
		}
	}
	return args
}
