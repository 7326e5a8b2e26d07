package sandbox

import (
	"path/filepath"
	"slices"
	"strconv"
)

const (
	// stageFlag, as a program's first argument, makes it the first stage of a
	// sandbox instead of itself.
	stageFlag   = "--stage-sandbox"
	stageFailed = "cannot give up root"
	// stageDir is covered, for the stage alone, with the paths that it lends.
	stageDir = "/tmp"
)

// asNobody gives the agent a user that has an entry in /etc/passwd.
var asNobody = []string{"--uid", "65534", "--gid", "65534"}

// stage lists the paths that root lends to an agent.
type stage []string

// add returns where bubblewrap will find path.
func (st *stage) add(a access, path string) string {
	if a == system {
		return path
	}
	*st = append(*st, path)
	return staged(len(*st) - 1)
}

func staged(i int) string { return filepath.Join(stageDir, strconv.Itoa(i)) }

// command runs this very binary, even if its file has been replaced since.
func (st *stage) command() []string {
	return slices.Concat([]string{"/proc/self/exe", stageFlag}, *st, []string{"--"})
}
