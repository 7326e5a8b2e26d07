package slack_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"chatbot/gateway"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
)

func TestEveryDeliveryOfAMentionIsTheSameMessage(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		sent := w.Say(slacksim.Draft{From: w.ada, In: w.dev, TS: "50.1", Mention: true, Text: "why?", Files: []simtest.File{{Name: "log.txt"}}})
		w.Redeliver(sent.ID)
		want := gateway.Message{
			Origin: w.origin(w.dev), ID: sent.ID, Thread: sent.Thread, Opens: true, Mentioned: true, Text: "why?",
			Attachments: []gateway.Attachment{{Name: "log.txt", Ref: settled(w, &w.messages)[0].Attachments[0].Ref}}, At: time.UnixMilli(50100),
		}
		equal(t, "messages", settled(w, &w.messages), []gateway.Message{want, want, want, want})
		equal(t, "look-ups", w.count("users.info"), 1)

		twin := w.Say(slacksim.Draft{From: w.ada, In: w.AddChannel("ops"), TS: "50.1", Mention: true})
		got := settled(w, &w.messages)[4]
		if got.ID != twin.ID || got.ID == sent.ID || got.Text != "" {
			t.Errorf("a bare mention at the same ts in another channel came as %+v", got)
		}
	})
}

func TestOnlyWhatIsMeantForTheBotIsPassed(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		other := w.StartThread(w.ada, w.dev, "chatter")
		w.Reply(w.ada, other.Thread, "more chatter")
		w.Mention(w.ada, w.AddChannelWith("elsewhere", slacksim.ChannelOptions{WithoutBot: true}), "unheard")
		equal(t, "messages", w.texts(), nil)
		equal(t, "look-ups", w.count("users.info"), 0)

		w.follow(other.Thread)
		own := w.post(other.Thread, gateway.Post{Ping: []ids.User{"slack:" + slacksim.BotUser}, Body: "ours"})
		check(t, w.platform.Edit(t.Context(), own.ID, gateway.Post{Body: "edited"}))
		w.Delete(own.ID)
		ci := w.AddBot("ci")
		w.Reply(ci, other.Thread, "a bot's chatter")
		w.Reply(w.ada, other.Thread, "follow-up")
		w.Say(slacksim.Draft{From: w.ada, Thread: other.Thread, Text: "broadcast", Broadcast: true})
		w.ReplyMention(ci, other.Thread, "a bot's question")
		equal(t, "messages", w.texts(), []string{"follow-up", "broadcast", "a bot's question"})
		got := heard(w, &w.messages)
		equal(t, "flags of a follow-up", []bool{got[0].Opens, got[0].Mentioned, got[0].From.Bot}, []bool{false, false, false})
		equal(t, "the other bot", got[2].From, gateway.Person{ID: ci, Name: "ci", Bot: true})
	})
}

func TestAnEditThatAddsAMentionKeepsItsID(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		sent := w.StartThread(w.ada, w.dev, "why?")
		w.EditToMention(sent.ID, "why?")
		equal(t, "messages", w.texts(), []string{"why?"})
		equal(t, "id", heard(w, &w.messages)[0].ID, sent.ID)
	})
}

func TestADMIsOneThreadAndItsThreadsAreOthers(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		dm := w.DM(w.ada, "one").Thread
		w.DM(w.ada, "two")
		button := w.card(dm)
		w.settle()
		side := w.Reply(w.ada, ids.Thread(button.Post), "three").Thread
		w.Click(w.ada, button)
		w.settle()
		w.Click(w.ada, w.card(side))

		var threads []ids.Thread
		for _, m := range settled(w, &w.messages) {
			threads = append(threads, m.Thread)
			equal(t, "opens", m.Opens, m.Thread == dm)
			equal(t, "origin", m.Origin, w.origin(w.DMChannel(w.ada)))
		}
		for _, c := range heard(w, &w.clicks) {
			threads = append(threads, c.Thread)
		}
		equal(t, "threads", threads, []ids.Thread{dm, dm, side, dm, side})
		equal(t, "link", w.platform.Link(dm), "https://acme.slack.com/archives/"+bare(dm))
	})
}

func TestTextArrivesAsItWasMeant(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	bot := "<@" + slacksim.BotUser + ">"
	for wire, want := range map[string]string{
		"a &lt; b &amp;&amp; c &gt; d, &amp;lt; &quot;":            "a < b && c > d, &lt; &quot;",
		"&lt;@U1&gt; is not a mention":                             "<@U1> is not a mention",
		"<https://example.test/?a=1&amp;b=2>":                      "https://example.test/?a=1&b=2",
		"<https://example.test/g|the guide>":                       "[the guide](https://example.test/g)",
		"<http://main.py|main.py> by <mailto:a@b.test|a@b.test>":   "main.py by a@b.test",
		"<@" + bare(w.ada) + "> <@U404> <@U405|bo>":                "@Ada @U404 @bo",
		"<#" + bare(w.dev) + "|> <#C404|ops> <#C405>":              "#dev #ops #C405",
		"<!here> <!subteam^S1|@ops> <!date^1^{date}|Jan 1>":        "@here @ops Jan 1",
		"```\n\tif a &lt; b {\n```":                                "```\n\tif a < b {\n```",
		bot + ": stop":                                             "stop",
		bot + " :tada: well? " + bot:                               ":tada: well?",
		"<@" + slacksim.BotUser + "|anvil> does " + bot + " know?": "does @anvil know?",
		bot + " " + bot:                                            "",
	} {
		w.Say(slacksim.Draft{From: w.ada, In: w.DMChannel(w.ada), Wire: wire})
		got := w.texts()
		equal(t, wire, got[len(got)-1], want)
	}
	w.Say(slacksim.Draft{From: w.ada, In: w.dev, Mention: true, Text: "true?", Forwarded: "a < b\nalways", ForwardedFrom: "Bo"})
	got := w.texts()
	equal(t, "a forwarded message", got[len(got)-1], "true?\n\n> Bo wrote:\n> a < b\n> always")
}

func TestManyMentionsCostFewLookups(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	var wire strings.Builder
	for i := range 200 {
		fmt.Fprintf(&wire, "<@U9%d> ", i)
	}
	w.Say(slacksim.Draft{From: w.ada, In: w.DMChannel(w.ada), Wire: wire.String()})
	if got := w.texts(); !strings.HasSuffix(got[0], "@U9199") || w.count("users.info") > 8 {
		t.Errorf("%d look-ups gave %q", w.count("users.info"), got)
	}
}

func TestCommands(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		dm, theirs := w.DMChannel(w.ada), w.AddOthersDM()
		for _, in := range []ids.Channel{w.dev, dm, theirs} {
			w.Slash(w.ada, in, "is a < b?")
			w.settle()
		}
		got := heard(w, &w.commands)
		equal(t, "commands", got, []gateway.Command{
			{Origin: w.origin(w.dev), ID: got[0].ID, Text: "is a < b?"},
			{Origin: w.origin(dm), ID: got[1].ID, Text: "is a < b?", Thread: w.DM(w.ada, "hi").Thread},
			{Origin: w.origin(theirs), ID: got[2].ID, Text: "is a < b?"},
		})
		w.Slash(w.ada, w.dev, "is a < b?")
		if again := settled(w, &w.commands)[3]; again.ID == got[0].ID {
			t.Errorf("two uses share the id %s", again.ID)
		}
		_, err := w.platform.Standing(t.Context(), got[2].Origin)
		check(t, err)
		_, _, err = w.platform.Open(t.Context(), theirs, "", gateway.Post{Body: "root"})
		is(t, err, gateway.ErrNotInvited)
	})
}

func TestClicksAndStops(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		sent := w.StartThread(w.ada, w.dev, "question")
		w.Click(w.ada, w.card(sent.Thread))
		equal(t, "clicks", settled(w, &w.clicks), []gateway.Click{{Origin: w.origin(w.dev), Thread: sent.Thread, Action: "allow:1"}})

		for _, emoji := range []string{"👍", "🛑", "❌", "⏹️", "🛑"} {
			w.React(w.ada, sent.ID, emoji)
		}
		distinct := map[string]bool{}
		for _, stop := range settled(w, &w.stops) {
			distinct[stop.ID] = true
			equal(t, "stop", stop, gateway.StopReaction{Origin: w.origin(w.dev), ID: stop.ID, On: sent.ID, Starts: sent.Thread, At: stop.At})
			equal(t, "has a time", stop.At.IsZero(), false)
		}
		equal(t, "stops", len(distinct), 3)
	})
}

func TestRepliesAppearWhereThePersonIsLooking(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		const page = "**No**: see [the guide](https://example.test/a_b), `/invite` a\\_b &lt;!here&gt;"
		w.replyWith(page, nil)
		root := w.StartThread(w.ada, w.dev, "question")
		w.follow(root.Thread)
		w.DM(w.ada, "top level")
		w.awaitPrivate(1)
		w.Reply(w.ada, root.Thread, "in a thread")
		w.awaitPrivate(2)
		w.Click(w.ada, w.card(root.Thread))
		w.awaitPrivate(3)
		w.Slash(w.ada, w.dev, "help")
		w.awaitPrivate(4)
		w.Slash(w.ada, w.AddChannelWith("hidden", slacksim.ChannelOptions{Private: true, WithoutBot: true}), "help")
		equal(t, "replies", w.awaitPrivate(5), []slacksim.Ephemeral{
			{Text: page},
			{Text: page, ThreadTS: tsOf(root.ID)},
			{Text: page, ThreadTS: tsOf(root.ID)},
			{Text: page},
			{Text: "*No*: see <https://example.test/a_b|the guide>, `/invite` a_b &lt;!here&gt;"},
		})
	})
}

func TestALongReplyThroughAResponseURLIsWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	page := strings.Repeat("a line\n", 100) + strings.Repeat("é&lt;", 500)
	w.replyWith(gateway.Reply(page), nil)
	w.Slash(w.ada, w.AddOthersDM(), "help")
	equal(t, "reply", strings.Fields(strings.ReplaceAll(w.awaitPrivate(1)[0].Text, "\n", "")), strings.Fields(strings.ReplaceAll(page, "\n", "")))
}
