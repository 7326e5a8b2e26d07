package discord

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

func TestAPostsLife(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *world) {
		p, thread := w.platform(), w.question()
		post := gateway.Post{
			Ping: []ids.User{w.ann, "slack:U1", w.ann}, Heading: "Run **rm**?", Body: "@everyone <@&42> <@7>\n- item",
			Notes:   []string{"a\n_b_ @here", "see https://a.test/x_y_"},
			Buttons: []gateway.Button{{Label: strings.Repeat("é", 90), Action: "a", Style: gateway.Primary}, {Action: "b"}},
		}
		id := w.post(p, thread, post)
		want := simtest.Post{
			ID: id, Body: post.Body, Notes: []string{"Run **rm**?", "a _b_ @here", "see https://a.test/x_y_"},
			Buttons: []simtest.Button{{Post: id, Label: strings.Repeat("é", 79) + "…", Wire: "a"}, {Post: id, Label: "…", Wire: "b"}},
		}
		same(t, "posts", w.Posts(thread), []simtest.Post{want})

		post.Buttons, want.Buttons, want.Edits = nil, nil, 1
		w.check(p.Edit(t.Context(), id, post))
		same(t, "posts", w.Posts(thread), []simtest.Post{want})
		same(t, "pings", w.Pings(), []string{string(w.ann)})

		w.check(p.Delete(t.Context(), id))
		w.check(p.Upload(t.Context(), to(thread), gateway.File{Name: `a "b".md`, Content: "\tx\r\n"}))
		if got := w.Posts(thread); len(got) != 1 || got[0].FileName != `a "b".md` || got[0].File != "\tx\r\n" {
			t.Errorf("posts = %+v, want only the file", got)
		}
		same(t, "threads", w.Threads(w.general), []ids.Thread{thread})
	})
}

func TestTheFirstPostStartsAndNamesTheThread(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *world) {
		p := w.platform()
		name := func(title string) string {
			d := to(w.question())
			d.Title = title
			_, err := p.Create(t.Context(), d, gateway.Post{})
			w.check(err)
			return w.ThreadName(d.Thread)
		}
		same(t, "emoji", name(strings.Repeat("🧪", 70)), strings.Repeat("🧪", 49)+"…")
		same(t, "lines", name(" a\n b"), "a b")
		same(t, "blank", name(" "), untitled)
		w.Fail("start-thread", 1, discordsim.Fault{Code: codeAutoModTitle})
		same(t, "blocked", name("rude"), untitled)

		// Threads that this adapter has not heard of may be there already.
		forumPost, locked := w.ForumPost(w.ann, w.AddForum("help"), "post", "text"), w.AddChannel("no new threads")
		theirs := w.StartThread(w.ann, locked, "text")
		w.Deny(locked, discordsim.StartThreads)
		for _, in := range []ids.Thread{w.StartThread(w.ann, w.general, "text").Thread, forumPost.Thread, theirs.Thread} {
			w.post(p, in, gateway.Post{Body: "hello"})
		}
	})
}

func TestAPostAppearsOnce(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *world) {
		page := gateway.Post{Body: "the same page "}
		for name, c := range map[string]struct {
			fault  discordsim.Fault
			forget bool
		}{
			"lost answer":       {discordsim.Fault{Hangup: true, AfterEffect: true}, false},
			"lost answer, late": {discordsim.Fault{Status: 502, AfterEffect: true}, true},
			"lost request":      {discordsim.Fault{Status: 502}, true},
		} {
			p, thread := w.platform(), w.question()
			w.post(p, thread, page) // which must not be taken for the next
			post, file := to(thread), to(thread)
			w.Fail("create", 1, c.fault)
			w.Fail("upload", 1, c.fault)
			_, err := p.Create(t.Context(), post, page)
			if upload := p.Upload(t.Context(), file, gateway.File{Name: "a b.md", Content: "x"}); err == nil || upload == nil {
				t.Fatalf("%s: errors = %v, %v", name, err, upload)
			}
			if c.forget {
				w.ForgetNonces()
			}
			p, post.Again, file.Again = w.platform(), true, true
			id, err := p.Create(t.Context(), post, gateway.Post{Body: "changed since"})
			w.check(err)
			w.check(p.Upload(t.Context(), file, gateway.File{Name: "a b.md", Content: "x"}))
			if got := w.Posts(thread); len(got) != 3 || got[1].ID != id {
				t.Errorf("%s: posts = %+v, want three with %s second", name, got, id)
			}
		}
	})
}

func TestFailuresMapToTheContract(t *testing.T) {
	w := newWorld(t, fast)
	type scene struct {
		in     ids.Channel
		asked  simtest.Sent
		answer ids.Message
	}
	fail := func(f discordsim.Fault) func(scene) {
		return func(scene) { w.Fail("create", 1, f); w.Fail("edit", 1, f) }
	}
	for name, c := range map[string]struct {
		upset        func(scene)
		edit, create error
	}{
		"archived":       {func(s scene) { w.Archive(s.asked.Thread, false) }, gateway.ErrPostGone, nil},
		"locked":         {func(s scene) { w.Archive(s.asked.Thread, true) }, gateway.ErrThreadGone, gateway.ErrThreadGone},
		"thread deleted": {func(s scene) { w.DeleteThread(s.asked.Thread) }, gateway.ErrThreadGone, gateway.ErrThreadGone},
		"post deleted":   {func(s scene) { w.DeleteMessage(s.answer) }, gateway.ErrPostGone, nil},
		"muted":          {func(s scene) { w.Deny(s.in, discordsim.Send) }, nil, gateway.ErrNotInvited},
		"shut out":       {func(s scene) { w.Deny(s.in, discordsim.View) }, gateway.ErrNotInvited, gateway.ErrNotInvited},
		"AutoMod":        {fail(discordsim.Fault{Status: 403, Code: codeAutoModContent}), gateway.ErrRefused, gateway.ErrRefused},
		"old post":       {func(scene) { w.Fail("edit", 1, discordsim.Fault{Code: 30046, RetryAfter: time.Hour}) }, gateway.ErrPostGone, nil},
	} {
		s := scene{in: w.AddChannel(name)}
		s.asked = w.Mention(w.ann, s.in, "why?")
		s.answer = w.post(w.platform(), s.asked.Thread, gateway.Post{Body: "one"})
		c.upset(s)
		p := w.platform() // as after a restart
		if err := p.Edit(t.Context(), s.answer, gateway.Post{Body: "two"}); !errors.Is(err, c.edit) {
			t.Errorf("%s: Edit = %v, want %v", name, err, c.edit)
		}
		if _, err := p.Create(t.Context(), to(s.asked.Thread), gateway.Post{Body: "three"}); !errors.Is(err, c.create) {
			t.Errorf("%s: Create = %v, want %v", name, err, c.create)
		}
	}

	p, withdrawn, forbidden := w.platform(), w.Mention(w.ann, w.general, "why?"), w.question()
	w.DeleteMessage(withdrawn.ID)
	w.Deny(w.general, discordsim.StartThreads)
	for thread, want := range map[ids.Thread]error{withdrawn.Thread: gateway.ErrThreadGone, forbidden: gateway.ErrNotInvited} {
		if _, err := p.Create(t.Context(), to(thread), gateway.Post{}); !errors.Is(err, want) {
			t.Errorf("first Create = %v, want %v", err, want)
		}
	}
	if err := p.Delete(t.Context(), "discord:1/../2"); err == nil || w.count("delete") > 0 {
		t.Errorf("Delete of a malformed id = %v", err)
	}
}

func TestACallEndsWithItsContextAndHoldsUpNoOther(t *testing.T) {
	w := newWorld(t, fast)
	p, thread := w.platform(), w.question()
	defer w.Hold("create")()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := p.Create(ctx, to(thread), gateway.Post{Body: "held"})
		ended <- err
	}()
	w.await("the held post", func() bool { return len(w.Posts(thread)) == 1 })
	w.post(p, thread, gateway.Post{Body: "next"})
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("Create = %v", err)
	}
}
