package discord

import (
	"errors"
	"strings"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

func TestOpen(t *testing.T) {
	w := newWorld(t, fast)
	p := w.platform()
	w.Fail("start-thread", 1, discordsim.Fault{Status: 502})
	thread, root, err := p.Open(t.Context(), w.general, "title", gateway.Post{Body: "why?"})
	w.check(err)
	answer := w.post(p, thread, gateway.Post{Body: "because"})
	same(t, "posts", w.Posts(thread), []simtest.Post{{ID: root, Body: "why?"}, {ID: answer, Body: "because"}})

	w.Deny(w.general, discordsim.StartThreads)
	if _, _, err := p.Open(t.Context(), w.general, "title", gateway.Post{Body: "why?"}); !errors.Is(err, gateway.ErrNotInvited) {
		t.Errorf("Open = %v, want ErrNotInvited", err)
	}
	same(t, "roots taken back", w.count("delete"), 1)
}

func TestOpenInAForum(t *testing.T) {
	w := newWorld(t, fast)
	forum := w.AddForum("help")
	thread, root, err := w.platform().Open(t.Context(), forum, "A fork", gateway.Post{Body: "why?"})
	w.check(err)
	other := w.platform()
	answer := w.post(other, thread, gateway.Post{Body: "because"})
	w.check(other.Edit(t.Context(), root, gateway.Post{Body: "why not?"}))
	same(t, "threads", w.Threads(forum), []ids.Thread{thread})
	same(t, "name", w.ThreadName(thread), "A fork")
	same(t, "posts", w.Posts(thread), []simtest.Post{{ID: root, Body: "why not?", Edits: 1}, {ID: answer, Body: "because"}})
}

func TestOpenWhereThereAreNoThreads(t *testing.T) {
	w := newWorld(t, fast)
	p := w.platform()
	w.Fail("start-post", 1, discordsim.Fault{Code: codeForumNeedsTag})
	for _, in := range []ids.Channel{ids.Channel(prefix + digits(w.DM(w.ann, "hi").Thread)), w.AddVoiceChannel("voice"), w.AddForum("tags")} {
		if _, _, err := p.Open(t.Context(), in, "title", gateway.Post{Body: "why?"}); !errors.Is(err, gateway.ErrNoThreads) {
			t.Errorf("Open in %s = %v, want ErrNoThreads", in, err)
		}
	}
	same(t, "posts", w.count("create"), 0)
}

func TestRename(t *testing.T) {
	w := newWorld(t, fast)
	p, ours, archived := w.platform(), w.question(), w.question()
	theirs, dm := w.StartThread(w.ann, w.general, "a chat").Thread, w.DM(w.ann, "hi").Thread
	for _, thread := range []ids.Thread{ours, archived, theirs, dm} {
		w.post(p, thread, gateway.Post{Body: "hello"})
	}
	for _, thread := range []ids.Thread{theirs, dm, w.question()} {
		w.check(p.Rename(t.Context(), thread, "better"))
	}
	same(t, "renames of what the bot did not make", w.count("rename"), 0)

	p = w.platform() // one that did not start the thread
	for _, title := range []string{"title", " ", strings.Repeat("🧪", 70), "two\nlines", "two lines", "third", "fourth"} {
		w.check(p.Rename(t.Context(), ours, title))
	}
	same(t, "name", w.ThreadName(ours), "two lines")
	same(t, "renames, the last one turned away", w.count("rename"), 3)
	w.post(p, ours, gateway.Post{Body: "not held up"})

	w.Fail("rename", 1, discordsim.Fault{Status: 502})
	same(t, "status", statusOf(p.Rename(t.Context(), archived, "better")), 502)
	w.Archive(archived, false)
	w.check(p.Rename(t.Context(), archived, "better"))
	same(t, "name when archived", w.ThreadName(archived), "title")
}
