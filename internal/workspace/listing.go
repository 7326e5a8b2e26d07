package workspace

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Git's names for the kinds of entry in a tree.
const (
	modeDir        = "040000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// listing holds every entry of a commit by its path.
type listing map[string]*tracked

type tracked struct {
	mode, id, size string
	seen           bool // the checkout still has it
}

func list(ctx context.Context, g git, commit string) (listing, error) {
	out, err := g.run(ctx, nil, "ls-tree", "-r", "-t", "-l", "-z", commit)
	if err != nil {
		return nil, err
	}
	entries := make(listing, strings.Count(out, "\x00"))
	for line := range strings.SplitSeq(out, "\x00") {
		facts, name, _ := strings.Cut(line, "\t")
		if f := strings.Fields(facts); len(f) == 4 {
			entries[name] = &tracked{mode: f[0], id: f[2], size: f[3]}
		}
	}
	return entries, nil
}

// matches reports whether a file or link is, byte for byte, what was committed.
// It reads the content, because an agent can forge a modification time.
func (t *tracked) matches(n node, buffer []byte) (bool, error) {
	mode := modeFile
	if n.isLink() {
		mode = modeLink
	} else if n.stat.Mode&0o100 != 0 {
		mode = modeExecutable
	}
	if mode != t.mode || strconv.FormatInt(n.stat.Size, 10) != t.size {
		return false, nil
	}
	sum := sha1.New()
	if isSHA256(t.id) {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %s\x00", t.size)
	if n.isLink() {
		target, err := n.target()
		if err != nil {
			return false, err
		}
		sum.Write([]byte(target))
	} else if err := n.copyTo(sum, buffer); err != nil {
		return false, err
	}
	return hex.EncodeToString(sum.Sum(nil)) == t.id, nil
}

// deleted lists what a scan did not see, apart from what it did not look at.
func (l listing) deleted(omitted []string) []string {
	unknown := map[string]bool{}
	for _, name := range omitted {
		unknown[name] = true
	}
	var gone []string
	for name, t := range l {
		if !t.seen && t.mode != modeDir && !slices.ContainsFunc(lineage(name), func(p string) bool {
			return unknown[p] || isAside(path.Base(p))
		}) {
			gone = append(gone, name)
		}
	}
	return gone
}

// lineage lists a relative path and the directories above it.
func lineage(name string) []string {
	var all []string
	for ; name != "." && name != "/"; name = path.Dir(name) {
		all = append(all, name)
	}
	return all
}
