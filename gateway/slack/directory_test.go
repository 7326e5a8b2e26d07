package slack_test

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
)

func TestStanding(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withGroupScope())
	ops, empty := w.AddGroup(w.ada), w.AddGroup()
	w.AddGroup(w.ada) // the operator did not list it
	w.config.Groups = []ids.Group{ops, empty}
	w.signIn()
	for _, c := range []struct {
		who  ids.User
		in   ids.Channel
		want gateway.Standing
	}{
		{w.ada, w.dev, gateway.Standing{Groups: []ids.Group{ops}}},
		{w.AddGuest("Gus"), w.dev, gateway.Standing{Guest: true}},
		{w.AddExternal("Eve"), w.AddChannelWith("joint", slacksim.ChannelOptions{Shared: true, Private: true}), gateway.Standing{External: true, SharedChannel: true}},
		{"slack:B7", w.dev, gateway.Standing{}},
	} {
		got, err := w.platform.Standing(t.Context(), gateway.Origin{From: gateway.Person{ID: c.who}, Channel: c.in})
		check(t, err)
		equal(t, string(c.who), got, c.want)
	}
	equal(t, "group look-ups", w.count("usergroups.users.list"), 2)
}

func TestAFailedLookupIsAnErrorAndIsNotKept(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"users.info", "conversations.info", "usergroups.users.list"} {
		w := newWorld(t, withGroupScope())
		w.config.Groups = []ids.Group{w.AddGroup()}
		w.Fail(slacksim.Fault{Match: on("usergroups.users.list"), Error: "internal_error"}) // at sign-in
		w.signIn()
		w.Fail(slacksim.Fault{Match: on(method)}) // "ok": false, and no reason
		_, err := w.platform.Standing(t.Context(), w.origin(w.dev))
		says(t, err, "look up")
		_, err = w.platform.Standing(t.Context(), w.origin(w.dev))
		check(t, err)
	}
}

func TestLookupsAreSharedAndObeyA429(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{Latency: 20 * time.Millisecond}).signIn()
	var burst sync.WaitGroup
	for range 20 {
		burst.Go(func() {
			if _, err := w.platform.Standing(t.Context(), w.origin(w.dev)); err != nil {
				t.Error(err)
			}
		})
	}
	burst.Wait()
	equal(t, "calls", []int{w.count("users.info"), w.count("conversations.info")}, []int{1, 1})

	w.Fail(slacksim.Fault{Match: on("conversations.info"), Status: http.StatusTooManyRequests, RetryAfter: time.Minute})
	for range 3 {
		_, err := w.platform.Standing(t.Context(), w.origin(w.AddChannel("ops")))
		says(t, err, "rate limit")
	}
	equal(t, "calls", w.count("conversations.info"), 2)
}

func (w *world) history(thread ids.Thread, before ids.Message, limit int) (lines []string) {
	w.t.Helper()
	quotes, err := w.platform.History(w.t.Context(), thread, before, limit)
	check(w.t, err)
	for _, q := range quotes {
		if q.From.Bot {
			q.From.Name += " (bot)"
		}
		lines = append(lines, q.From.Name+": "+strings.ReplaceAll(q.Text, "\n\n", "\n"))
	}
	return lines
}

func TestHistoryReadsPeopleAppsAndOurOwnPosts(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		root := w.Say(slacksim.Draft{From: w.AddBot("ci"), In: w.dev, Text: "fallback", Blocks: `[
			{"type":"section","text":{"type":"mrkdwn","text":"<https://ci.test/7|build> failed"},"fields":[{"type":"mrkdwn","text":"main"}]},
			{"type":"rich_text","elements":[{"type":"rich_text_list","style":"ordered","elements":[{"type":"rich_text_section","elements":[
				{"type":"user","user_id":"` + bare(w.ada) + `"},{"type":"text","text":" ran "},{"type":"text","text":"a<b","style":{"code":true}}]}]}]},
			{"type":"actions","elements":[{"type":"dial","text":7}]}]`})
		w.Say(slacksim.Draft{From: w.ada, Thread: root.Thread, Text: "a < b", Files: []simtest.File{{Name: "log.txt"}}})
		w.post(root.Thread, gateway.Post{Body: "# Cause\n\na &lt; b\n\n```\nif x {\n```\n\n| a | b |\n| --- | --- |\n| 1 | 2 |", Notes: []string{"3 tools"}})
		asked := w.ReplyMention(w.ada, root.Thread, "and now?")
		w.Reply(w.ada, root.Thread, "later")
		equal(t, "history", w.history(root.Thread, asked.ID, 10), []string{
			"ci (bot): [build](https://ci.test/7) failed\nmain\n1. @Ada ran `a<b`",
			"Ada: a < b\n(attached: log.txt)",
			"anvil (bot): # Cause\na < b\n```\nif x {\n```\n| a | b |\n| --- | --- |\n| 1 | 2 |",
		})
		equal(t, "before the root", w.history(root.Thread, root.ID, 10), nil)
	})
}

func TestAnAlertsCardIsQuotedAndALinksPreviewIsNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	w.RaiseEvent(`{"type":"message","bot_id":"B7","channel":"` + bare(w.dev) + `","ts":"9.1","text":"<@` + slacksim.BotUser + `>","attachments":[
		{"title":"Disk full","text":"on db1","fields":[{"title":"Used","value":"99%"}]},
		{"from_url":"https://example.test","title":"A page","text":"written by a stranger"}]}`)
	equal(t, "messages", w.texts(), []string{"> Disk full\n> on db1\n> Used: 99%"})
}

func TestHistoryOfALongThreadIsItsEnd(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).signIn()
	thread, dm := w.StartThread(w.ada, w.dev, "root").Thread, w.DM(w.ada, "root").Thread
	for i := range 401 {
		w.Reply(w.ada, thread, strconv.Itoa(i))
		w.DM(w.ada, strconv.Itoa(i))
	}
	for _, in := range []ids.Thread{thread, dm} {
		equal(t, "history", w.history(in, w.Reply(w.ada, in, "now").ID, 3), []string{"Ada: 398", "Ada: 399", "Ada: 400"})
	}
	for range 2000 {
		w.Reply(w.ada, thread, "more")
	}
	_, err := w.platform.History(t.Context(), thread, "", 3)
	says(t, err, "too long")
}
