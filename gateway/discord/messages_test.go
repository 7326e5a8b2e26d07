package discord

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

func digits[ID ~string](id ID) string {
	return string(id)[strings.LastIndexAny(string(id), ":/")+1:]
}

func TestWaysToReachTheBot(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *world) {
		forum := w.AddForum("help")
		p := w.start()
		expect := func(sent simtest.Sent, in ids.Channel, want gateway.Message) {
			t.Helper()
			got := w.message(sent)
			want.ID, want.Thread, want.At = sent.ID, sent.Thread, got.At
			want.From, want.Channel = gateway.Person{ID: w.ann, Name: "Ann"}, in
			same(t, "message", got, want)
			if age := time.Since(got.At); age < -time.Second || age > time.Minute {
				t.Errorf("the message is %s old", age)
			}
		}
		first := w.Mention(w.ann, w.general, "why?")
		expect(first, w.general, gateway.Message{Text: "why?", Opens: true, Mentioned: true})
		same(t, "the thread's name before any post", w.ThreadName(first.Thread), "")
		answer := w.post(p, first.Thread, gateway.Post{Body: "because"})
		expect(w.Reply(w.ann, first.Thread, "and?"), w.general, gateway.Message{Text: "and?"})
		expect(w.ReplyTo(w.ann, answer, "really?", true), w.general, gateway.Message{Text: "really?", Mentioned: true})
		expect(w.Say(w.ann, w.general, w.AtRole()+" by role", nil), w.general, gateway.Message{Text: "by role", Opens: true, Mentioned: true})

		theirs := w.StartThread(w.ann, w.AddChannel("new"), "a chat")
		same(t, "opens", w.message(w.ReplyMention(w.ann, theirs.Thread, "join us")).Opens, false)

		post := w.ForumPost(w.ann, forum, "Build fails", "see title "+w.At())
		expect(post, forum, gateway.Message{Text: "Build fails\n\nsee title", Opens: true, Mentioned: true})
		dm := w.DM(w.ann, "psst")
		expect(dm, ids.Channel(prefix+digits(dm.Thread)), gateway.Message{Direct: true, Text: "psst", Opens: true})

		for _, in := range []ids.Thread{theirs.Thread, post.Thread, dm.Thread} {
			w.post(p, in, gateway.Post{Body: "hello"})
			same(t, "posts", len(w.Posts(in)), 1)
		}
		same(t, "threads started", w.count("start-thread"), 1)
		same(t, "link", p.Link(dm.Thread), "https://discord.com/channels/@me/"+digits(dm.Thread))
	})
}

func TestWhatIsNotForTheBotIsNotPassed(t *testing.T) {
	w := newWorld(t, fast)
	p, bot := w.start(), w.AddBot("other")
	ours := w.message(w.Mention(w.ann, w.general, "first")).Thread
	w.post(p, ours, gateway.Post{Body: "our own " + w.At()})
	w.Say(w.ann, w.general, "chatter", nil)
	w.Reply(w.ann, w.StartThread(w.ann, w.general, "theirs").Thread, "more chatter")
	w.Reply(bot, ours, "beep")
	w.Say(w.ann, w.general, w.At(), map[string]any{"type": 18})
	same(t, "from", w.message(w.ReplyMention(bot, ours, "boop")).From, gateway.Person{ID: bot, Name: "other", Bot: true})
	w.check(p.stop())
	same(t, "passed", w.texts(""), []string{"first", "boop"})
	same(t, "look-ups", w.count("get-channel"), 0)
}

func TestTextArrivesAsMeant(t *testing.T) {
	w := newWorld(t, fast)
	w.start()
	bob, role := "<@"+digits(w.AddUser("Bob"))+">", "<@&"+digits(w.AddRole("ops"))+">"
	for typed, want := range map[string]string{
		w.At() + ", ask " + bob + " or " + role + " in <#" + digits(w.general) + ">": "ask @Bob or @ops in #general",
		"is " + w.At() + " up? <a:wave:12> <:ant:3> </anvil ask:9> <t:0:R> <#1>":     "is @anvil up? :wave: :ant: /anvil ask 1970-01-01 00:00:00 UTC #1",
		w.At() + "\n```\n" + bob + "\n```\n`<#1>` <https://a.test/?x=1&y>":           "```\n" + bob + "\n```\n`<#1>` <https://a.test/?x=1&y>",
		w.At() + " :) thanks " + w.At():                                              ":) thanks",
	} {
		same(t, typed, w.message(w.Say(w.ann, w.general, typed, nil)).Text, want)
	}
	unknown := []any{map[string]any{"type": 17, "components": []any{map[string]any{"type": 10, "content": "x"}}}}
	m := w.message(w.Say(w.ann, w.general, w.At()+" look", map[string]any{
		"components": unknown, "referenced_message": map[string]any{"components": unknown},
		"message_snapshots": []any{map[string]any{"message": map[string]any{"content": "one\ntwo", "attachments": []any{map[string]any{"filename": "a.png"}}}}},
	}))
	same(t, "text", m.Text, "look\n\n> one\n> two")
	if len(m.Attachments) != 1 || m.Attachments[0].Name != "a.png" {
		t.Errorf("attachments = %+v, want the forwarded one", m.Attachments)
	}
}

func TestASlowThreadHoldsUpOnlyItself(t *testing.T) {
	w := newWorld(t, fast)
	w.start()
	release := make(chan struct{})
	w.core.on(func(ctx context.Context, e any) (gateway.Reply, error) {
		if e.(gateway.Message).Text == "slow" {
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		return "", nil
	})
	slow := w.Mention(w.ann, w.general, "slow").Thread
	w.Reply(w.ann, slow, "second")
	third := w.Reply(w.ann, slow, "third")
	w.message(w.Mention(w.ann, w.general, "other"))
	close(release)
	w.message(third)
	same(t, "order", w.texts(""), []string{"other", "slow", "second", "third"})
}

func TestWithoutMessageContentOnlyMentionsAndDMsCount(t *testing.T) {
	w := newWorld(t, discordsim.Options{Unlimited: true, NoMessageContent: true})
	p := w.start()
	w.awaitLog("Message Content Intent is off")
	thread := w.message(w.Mention(w.ann, w.general, "one")).Thread
	w.Reply(w.ann, thread, "blank")
	w.message(w.ReplyMention(w.ann, thread, "two"))
	w.message(w.DM(w.ann, "three"))
	w.Say(w.ann, w.general, w.AtRole()+" blank too", nil)
	w.awaitPrivate(w.ann, roleIsBlank)
	w.check(p.stop())
	same(t, "passed", w.texts(""), []string{"one", "two", "three"})
}

func TestAllReplicasTogetherReplyOnceAndSilently(t *testing.T) {
	w := newWorld(t, fast)
	w.start()
	w.start()
	w.core.always("not for you, @everyone", nil)
	sent := w.Mention(w.ann, w.general, "hi")
	w.await("both replies", func() bool { return w.count("create") == 2 })
	w.awaitPrivate(w.ann, "not for you, @everyone")
	same(t, "pings", w.Pings(), nil)
	same(t, "thread", w.ThreadName(sent.Thread), "")

	w.Mention(w.ann, w.AddVoiceChannel("voice"), "hi")
	w.awaitPrivate(w.ann, "not for you, @everyone", noThreadsHere)
}

func TestABlipInTheHandlerGoesUnnoticed(t *testing.T) {
	w := newWorld(t, fast)
	p := w.start()
	var calls atomic.Int32
	w.core.on(func(context.Context, any) (gateway.Reply, error) {
		if calls.Add(1) < 3 {
			return "", errStoreDown
		}
		return "", nil
	})
	w.message(w.Mention(w.ann, w.general, "hi"))
	w.check(p.stop())
	same(t, "replies", w.Private(w.ann), nil)
}

func TestStopReactions(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *world) {
		p, bob := w.start(), w.AddUser("Bob")
		question := w.Mention(w.ann, w.general, "why?")
		w.message(question)
		answer := w.post(p, question.Thread, gateway.Post{Body: "because"})
		w.core.always("stopped", nil)
		w.React(bob, question.ID, "👍")
		w.React(bob, question.ID, "🛑")
		w.React(bob, answer, "⏹")
		w.React(bob, answer, "⏹\uFE0F")
		got := heard[gateway.StopReaction](w, 3)
		origin := gateway.Origin{From: gateway.Person{ID: bob, Name: "Bob"}, Channel: w.general}
		same(t, "stops", got, []gateway.StopReaction{
			{Origin: origin, ID: got[0].ID, On: question.ID, Starts: question.Thread},
			{Origin: origin, ID: got[1].ID, On: answer},
			{Origin: origin, ID: got[1].ID, On: answer},
		})
		w.awaitPrivate(bob, "stopped", "stopped")

		w.core.always("", nil)
		dm := w.DM(bob, "hi")
		w.React(bob, dm.ID, "🛑")
		last := heard[gateway.StopReaction](w, 4)[3]
		if last.From != origin.From || !last.Direct || slices.Contains([]string{got[0].ID, got[1].ID}, last.ID) {
			t.Errorf("stop in a DM = %+v", last)
		}
		same(t, "pings", w.Pings(), nil)
	})
}
