package acp

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"path"
	"strings"
	"unicode"
)

const (
	maxFile     = 16 << 20
	maxFiles    = 100 // in a turn
	maxFileName = 200
)

// File is an image, a recording or an embedded resource from the agent. One that is empty, damaged, over 16 MiB
// or beyond a turn's first hundred shows only as a stand-in in the text.
type File struct {
	// Name is never empty, and has no directory. It need not be unique.
	Name, MIME string
	Data       []byte
	// Tool is the call whose content held the file, which may merely have read it. It is empty for a file in the
	// agent's message.
	Tool ToolCallID
}

func (f File) size() int { return overhead + len(f.Name) + len(f.MIME) + len(f.Data) + len(f.Tool) }

// fileTable counts a turn's files, and knows those of its tool calls, since each update of a call repeats its
// content. Only the reader uses it.
type fileTable struct {
	count int
	seen  map[toolFile]bool
}

type toolFile struct {
	tool ToolCallID
	name string
	sum  [sha256.Size]byte
}

// take returns the file in a block, if there is one to deliver.
func (t *fileTable) take(b block, tool ToolCallID) (File, bool) {
	c, encoded := b.content()
	data, err := base64.StdEncoding.DecodeString(encoded)
	if c.Kind == ContentTextResource {
		data = []byte(c.Text)
	}
	if err != nil || len(data) == 0 || len(data) > maxFile || t.count >= maxFiles {
		return File{}, false
	}
	file := File{Name: fileName(c), MIME: cmp.Or(c.MIME, "application/octet-stream"), Data: data, Tool: tool}
	if tool != "" {
		key := toolFile{tool, file.Name, sha256.Sum256(data)}
		if t.seen[key] {
			return File{}, false
		}
		t.seen[key] = true
	}
	t.count++
	return file, true
}

// fileName takes the end of the URI or, failing that, makes a name such as "image.png" of the media type.
func fileName(c Content) string {
	var names []string
	if u, err := url.Parse(c.URI); err == nil {
		names = append(names, path.Base(u.Path))
	}
	if c.Kind == ContentImage || c.Kind == ContentAudio {
		mime, _, _ := strings.Cut(c.MIME, "+")
		names = append(names, strings.Replace(mime, "/", ".", 1))
	}
	for _, name := range names {
		odd := strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl)
		if !odd && strings.Trim(name, ".") != "" && len(name) <= maxFileName {
			return name
		}
	}
	return "file"
}
