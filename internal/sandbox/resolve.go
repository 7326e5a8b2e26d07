package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const maxLinks = 40

// place is where a path leads, and the symbolic links on the way. The sandbox
// gets the real path and copies of the links, so a rule holds by every name.
type place struct {
	real  string
	links map[string]string // their targets, by real path
}

func resolve(path string) (place, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return place{}, err
	}
	p := place{real: "/", links: map[string]string{}}
	for rest, followed := path, 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(p.real, name)
		info, err := os.Lstat(next)
		if err != nil {
			return place{}, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			p.real = next
			continue
		}
		if followed++; followed > maxLinks {
			return place{}, &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		target, err := os.Readlink(next)
		if err != nil {
			return place{}, err
		}
		p.links[next], rest = target, target+"/"+rest
		if filepath.IsAbs(target) {
			p.real = "/"
		}
	}
	return p, nil
}

// within reports whether path is dir or lies beneath it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// parents lists the directories above an absolute path, nearest first.
func parents(path string) []string {
	var dirs []string
	for path != "/" {
		path = filepath.Dir(path)
		dirs = append(dirs, path)
	}
	return dirs
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
