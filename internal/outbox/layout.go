package outbox

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"chatbot/gateway"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// maxPostsWithoutFile keeps an answer from flooding a channel where files are refused.
const maxPostsWithoutFile = 25

// layout is the posts that a view calls for.
type layout struct {
	posts []gateway.Post
	// file, if any, is shared before the post at fileAt is made.
	file   *gateway.File
	fileAt int
}

// lay cuts a view into posts. Text that is too long for them, or that they cannot
// show exactly, goes whole into a file. The notes and buttons then follow in a post
// of their own, so that nobody can approve what they could not have read.
func lay(v view.View, growing bool, book *book, maxPosts int, p sessions.Posted) layout {
	if v.Brief {
		maxPosts = 1
	}
	if p.NoFile {
		maxPosts = maxPostsWithoutFile
	}
	var pages []markdown.Page
	more := p.NoPages && v.Text != ""
	if !p.NoPages {
		pages, more = book.pages(v.Text, p.Cuts, !growing, maxPosts)
	}
	l := layout{posts: make([]gateway.Post, len(pages))}
	// After a cut the notes start a post, so that they need no edit.
	if len(pages) == 0 || book.endsAtCut && !growing {
		l.posts = append(l.posts, gateway.Post{})
	}
	for i, page := range pages {
		l.posts[i].Body = page.Text
	}
	inexact := slices.ContainsFunc(pages, func(page markdown.Page) bool { return page.Inexact })

	var remark []string
	switch {
	case growing && more && !p.NoFile:
		remark = []string{"The rest will follow in a file."}
	case growing:
	case p.NoFile && (more || v.File.Content != ""):
		remark = []string{"⚠️ The platform would not take the file with all of this. The operator can allow uploads, or export the thread."}
		if v.Brief {
			v.Menus, v.Buttons = nil, nil
		}
	case p.NoFile && inexact:
		remark = []string{"⚠️ Some code above could not be shown exactly, and the platform refused it as a file."}
	case v.File.Content != "":
		l.file, l.fileAt = &v.File, len(l.posts)
	case more || inexact:
		l.file, l.fileAt = &gateway.File{Name: v.File.Name, Content: v.Text}, len(pages)
		remark = []string{"📎 The whole text, exactly as written, is in " + v.File.Name + "."}
		if len(pages) == len(l.posts) {
			l.posts = append(l.posts, gateway.Post{})
		}
	}
	if growing && p.Apart {
		v.Notes, v.Buttons = nil, nil
		if remark == nil {
			l.posts = l.posts[:len(pages)]
			return l
		}
	}
	last := &l.posts[len(l.posts)-1]
	last.Notes, last.Buttons, last.Ping, last.Growing = slices.Concat(remark, v.Notes), v.Buttons, v.Ping, growing && !p.Apart
	last.Menus, last.PingGroups, last.Passing, l.posts[0].Heading = v.Menus, v.PingGroups, v.Passing, v.Heading
	return l
}

// step is one call to the platform.
type step struct {
	call gateway.Call
	// at is the index of the post. A create at an index that is taken replaces it.
	at   int
	post gateway.Post
	file *gateway.File
}

// next returns the first call that brings the posts closer to the layout.
func (l layout) next(p sessions.Posted) (step, bool) {
	have := len(p.Posts)
	if p.Unsure {
		// Find the post that may exist, whatever it was for. Later steps put it right.
		post := gateway.Post{Notes: []string{"…"}}
		if have < len(l.posts) {
			post = l.posts[have]
		}
		return step{call: gateway.CallCreate, at: have, post: post}, true
	}
	if have > len(l.posts) && p.Posts[have-1].Live {
		return step{call: gateway.CallEndStream, at: have - 1}, true
	}
	for i := 0; i <= len(l.posts); i++ {
		switch {
		case l.file != nil && i == l.fileAt && !p.Filed:
			return step{call: gateway.CallUpload, file: l.file}, true
		case i == len(l.posts):
		case i == have:
			return step{call: gateway.CallCreate, at: i, post: l.posts[i]}, true
		case p.Posts[i].Live:
			return step{call: gateway.CallEndStream, at: i, post: l.posts[i]}, true
		case p.Posts[i].Digest != digest(l.posts[i]):
			return step{call: gateway.CallEdit, at: i, post: l.posts[i]}, true
		}
	}
	return step{call: gateway.CallDelete, at: have - 1}, have > len(l.posts)
}

func digest(post gateway.Post) string {
	return hash(fmt.Sprintf("%q %q %q %v %v %t %s", post.Ping, post.Heading, post.Notes, post.Menus, post.Buttons, post.Growing, post.Body))
}

// hash is short enough for a nonce, and holds only what one may.
func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
