package slack_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
)

// is checks that an error is the given certain failure and no other. With nil it must be an unclear one.
func is(t *testing.T, err, want error) {
	t.Helper()
	if _, limited := errors.AsType[*gateway.RateLimitError](err); err == nil || limited {
		t.Fatalf("got %v, want %v", err, want)
	}
	for _, certain := range []error{gateway.ErrNotInvited, gateway.ErrThreadGone, gateway.ErrPostGone, gateway.ErrRefused} {
		if errors.Is(err, certain) != errors.Is(want, certain) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAPostsLife(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		thread, root, err := w.platform.Open(t.Context(), w.dev, "title", gateway.Post{Heading: "Ada asked", Body: "see https://example.test"})
		check(t, err)
		equal(t, "threads", w.Threads(w.dev), []ids.Thread{thread})
		equal(t, "link", w.platform.Link(thread), "https://acme.slack.com/archives/"+bare(w.dev)+"/p"+strings.Replace(tsOf(root), ".", "", 1))

		post := w.post(thread, gateway.Post{
			Ping: []ids.User{w.ada, "discord:1", "slack:B1", "slack:!here"}, Heading: "May I?", Body: "**run** https://example.test", Notes: []string{"one", " ", "two"},
			Buttons: []gateway.Button{{Label: "Allow", Action: "a", Style: gateway.Primary}, {Label: "Reject", Action: "r", Style: gateway.Danger}},
		})
		equal(t, "notes", post.Notes, []string{"@Ada", "May I?", "one", "two"})
		equal(t, "body and labels", []string{post.Body, post.Buttons[0].Label, post.Buttons[1].Label}, []string{"**run** https://example.test", "Allow", "Reject"})
		equal(t, "pings", w.Pings(), []string{string(w.ada)})

		check(t, w.platform.Edit(t.Context(), post.ID, gateway.Post{Body: "ran [it](https://example.test) ht**tps://example.test"}))
		equal(t, "edited", w.Posts(thread)[1], simtest.Post{ID: post.ID, Body: "ran [it](https://example.test) ht**tps://example.test", Edits: 1})
		check(t, w.platform.Edit(t.Context(), post.ID, gateway.Post{}))
		check(t, w.platform.Delete(t.Context(), post.ID))
		equal(t, "posts", w.Posts(thread), []simtest.Post{{ID: root, Notes: []string{"Ada asked"}, Body: "see https://example.test"}})
	})
}

func TestNoTextNotifiesAnybody(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		const text = "<!channel> @here <@U1> <!subteam^S1> a<b && *c* :x:"
		thread := w.StartThread(w.ada, w.dev, "question").Thread
		post := w.post(thread, gateway.Post{Heading: text, Notes: []string{text}, Buttons: []gateway.Button{{Label: text, Action: "a"}}})
		equal(t, "on screen", append(post.Notes, post.Buttons[0].Label), []string{text, text, text})

		pages, _ := markdown.NewPager(w.platform.Limits().Dialect).Pages(text+"\n\n`"+text+"`\n\n```\n"+text+"\n```", true, 1)
		w.post(thread, gateway.Post{Body: pages[0].Text})
		equal(t, "pings", w.Pings(), nil)
	})
}

func TestTheFullestPostFits(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		thread := w.StartThread(w.ada, w.dev, "question").Thread
		long := strings.Repeat("🧪<@\xff", 3000)
		for _, answer := range []string{strings.Repeat("text\n\n# heading\n\n", 100), strings.Repeat("&é ", 9000)} {
			for menus, note := range map[int]string{0: long, 1: "short", gateway.MaxMenus: long} {
				pages, _ := markdown.NewPager(w.platform.Limits().Dialect).Pages(answer, true, 1)
				post := gateway.Post{Heading: long, Body: pages[0].Text}
				for i := range 400 {
					post.Ping, post.Notes = append(post.Ping, ids.User(fmt.Sprint("slack:U", i))), append(post.Notes, note)
				}
				for i := range gateway.MaxButtons {
					post.Buttons = append(post.Buttons, gateway.Button{Label: long[:i*i], Action: gateway.Action(fmt.Sprintf("%0100d", i))})
				}
				for i := range menus { // each in the room of five buttons
					post.Menus = append(post.Menus, gateway.Menu{Label: long, Action: gateway.Action(fmt.Sprint(i)), Choices: manyChoices(strings.Repeat("x", 99))})
					post.Buttons = post.Buttons[5:]
				}
				post.Notes = append(post.Notes, "the footer")
				seen := w.post(thread, post)
				equal(t, "body and last note", []string{seen.Body, seen.Notes[len(seen.Notes)-1]}, []string{post.Body, "the footer"})
				check(t, w.platform.Edit(t.Context(), seen.ID, post))
			}
		}
	})
}

func TestASecondAttemptMakesNoSecondPost(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		for _, thread := range []ids.Thread{w.StartThread(w.ada, w.dev, "question").Thread, w.DM(w.ada, "question").Thread} {
			for _, tookEffect := range []bool{true, false} {
				before := len(w.Posts(thread))
				to := gateway.Destination{Thread: thread, Nonce: fmt.Sprint("n-", tookEffect)}
				file := gateway.File{Name: to.Nonce + ".md", Content: "# whole\n"}
				w.Fail(slacksim.Fault{Match: on("chat.postMessage"), Status: slacksim.Hangup, After: tookEffect})
				w.Fail(slacksim.Fault{Match: on("files.completeUploadExternal"), Error: "fatal_error", After: tookEffect})
				_, err := w.platform.Create(t.Context(), to, gateway.Post{Body: "answer"})
				is(t, err, nil)
				if tookEffect { // the nonce outlasts an edit
					check(t, w.platform.Edit(t.Context(), w.Posts(thread)[before].ID, gateway.Post{Body: "answer"}))
				}
				is(t, w.platform.Upload(t.Context(), to, file), nil)

				to.Again = true
				id, err := w.platform.Create(t.Context(), to, gateway.Post{Body: "answer"})
				check(t, err)
				check(t, w.platform.Upload(t.Context(), to, file))
				posts := w.Posts(thread)[before:]
				equal(t, "posts", len(posts), 2)
				equal(t, "post and file", []string{string(posts[0].ID), posts[1].FileName, posts[1].File}, []string{string(id), file.Name, file.Content})
			}
		}
	})
}

func TestASecondAttemptWaitsUntilItCanLook(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).signIn()
	to := gateway.Destination{Thread: w.StartThread(w.ada, w.dev, "question").Thread, Nonce: "n", Again: true}
	w.Fail(slacksim.Fault{Match: on("conversations.replies"), Status: http.StatusServiceUnavailable})
	_, err := w.platform.Create(t.Context(), to, gateway.Post{Body: "answer"})
	is(t, err, nil)
	equal(t, "posts", w.Posts(to.Thread), nil)
}

func TestWhatPeopleDoToThreadsEndsInCertainFailures(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		ctx, post := t.Context(), gateway.Post{Body: "answer"}
		create := func(in ids.Thread) error {
			_, err := w.platform.Create(ctx, gateway.Destination{Thread: in, Nonce: "n"}, post)
			return err
		}
		_, _, err := w.platform.Open(ctx, w.AddChannelWith("ops", slacksim.ChannelOptions{WithoutBot: true}), "", post)
		is(t, err, gateway.ErrNotInvited)

		withdrawn := w.StartThread(w.ada, w.dev, "never mind")
		w.Delete(withdrawn.ID)
		is(t, create(withdrawn.Thread), gateway.ErrThreadGone)
		equal(t, "threads", w.Threads(w.dev), nil)

		thread := w.StartThread(w.ada, w.dev, "question").Thread
		ours := w.post(thread, post).ID
		w.Delete(ours)
		is(t, w.platform.Edit(ctx, ours, post), gateway.ErrPostGone)
		is(t, w.platform.Delete(ctx, ours), gateway.ErrPostGone)
		is(t, w.platform.Upload(ctx, gateway.Destination{Thread: thread}, gateway.File{Name: "empty"}), gateway.ErrRefused)

		w.Archive(w.dev)
		is(t, create(thread), gateway.ErrThreadGone)
		is(t, w.platform.Upload(ctx, gateway.Destination{Thread: thread}, gateway.File{Name: "a", Content: "b"}), gateway.ErrThreadGone)
	})
}

func TestSlacksErrorsInTheContractsTerms(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).signIn()
	post := w.post(w.StartThread(w.ada, w.dev, "question").Thread, gateway.Post{Body: "answer"})
	edit := func(f slacksim.Fault) error {
		f.Method = "chat.update"
		w.Fail(f)
		return w.platform.Edit(t.Context(), post.ID, gateway.Post{Body: "edited"})
	}
	for code, want := range map[string]error{
		"messages_tab_disabled": gateway.ErrNotInvited, "restricted_action_thread_locked": gateway.ErrThreadGone,
		"edit_window_closed": gateway.ErrPostGone, "msg_too_long": gateway.ErrRefused, "invalid_blocks": gateway.ErrRefused,
		"fatal_error": nil, "never_heard_of": nil, "": nil,
	} {
		is(t, edit(slacksim.Fault{Error: code}), want)
	}
	is(t, edit(slacksim.Fault{Status: http.StatusInternalServerError}), nil)
	says(t, edit(slacksim.Fault{Error: "token_revoked"}), "SLACK_BOT_TOKEN has been revoked")
	for _, c := range []struct {
		fault slacksim.Fault
		want  time.Duration
	}{
		{slacksim.Fault{Status: http.StatusTooManyRequests}, 5 * time.Second},
		{slacksim.Fault{Error: "rate_limited"}, 5 * time.Second},
		{slacksim.Fault{Status: http.StatusTooManyRequests, RetryAfter: 7 * time.Second}, 7 * time.Second},
	} {
		got, _ := errors.AsType[*gateway.RateLimitError](edit(c.fault))
		equal(t, "rate limit", got, &gateway.RateLimitError{RetryAfter: c.want})
	}
	w.Fail(slacksim.Fault{Match: on("upload_url"), Status: slacksim.Hangup})
	says(t, w.platform.Upload(t.Context(), gateway.Destination{Thread: w.Threads(w.dev)[0]}, gateway.File{Name: "a", Content: "b"}), "upload")
}

func TestBudgetsStayUnderSlacksLimits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).signIn()
	limits := w.platform.Limits()
	type limit struct{ perMinute, burst int }
	for call, allowed := range map[gateway.Call][]limit{
		gateway.CallCreate: {{60, 3}, {300, 100}}, gateway.CallEdit: {{50, 10}}, gateway.CallDelete: {{50, 10}}, gateway.CallUpload: {{100, 20}},
		gateway.CallStartStream: {{20, 10}}, gateway.CallAppendStream: {{100, 20}}, gateway.CallEndStream: {{20, 10}},
	} {
		here, there := limits.Budgets(call, w.dev, ""), limits.Budgets(call, "slack:C9", "")
		equal(t, "budgets", len(here), len(allowed))
		for i, b := range here {
			if b.Every <= time.Minute/time.Duration(allowed[i].perMinute) || b.Burst > allowed[i].burst || b.Reserve >= b.Burst {
				t.Errorf("%+v is not within %+v", b, allowed[i])
			}
			equal(t, b.Key+" is shared by channels", b.Key == there[i].Key, i == len(here)-1)
		}
	}
}
