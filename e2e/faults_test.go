package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
)

var (
	creates = slacksim.Match{Method: "chat.postMessage"}
	edits   = slacksim.Match{Method: "chat.update"}
)

// settled waits until a thread shows exactly these bodies, and nothing is growing.
func (w *world) settled(thread ids.Thread, want ...string) {
	w.Helper()
	w.answer(thread, 1)
	w.await("the thread to settle", func() bool {
		return slices.EqualFunc(w.Posts(thread), want, func(p simtest.Post, body string) bool {
			return p.Body == body && !strings.Contains(shows(p), "[Stop]")
		})
	})
}

func TestTheSameTimestampInTwoChannelsIsTwoTurns(t *testing.T) {
	w := start(t, setup{})
	for _, channel := range []ids.Channel{w.general, w.AddChannel("other")} {
		sent := w.slack.Say(slacksim.Draft{From: w.ada, In: channel, TS: "50.000100", Mention: true, Text: "hello"})
		w.settled(sent.Thread, script.DefaultAnswer)
	}
	w.await("every delivery to be acknowledged", func() bool { return w.slack.Pending() == 0 })
	equal(w, "prompts", len(w.prompts()), 2)
}

func TestAClickMayOvertakeTheCallThatPostsItsCard(t *testing.T) {
	w := start(t, setup{})
	hold := w.slack.Hold(slacksim.Match{Method: "chat.postMessage", Containing: "Permission"})
	thread := w.ask(script.Edit("a.txt", "x")).Thread
	w.Click(w.ada, w.button(thread, "Allow"))
	w.see(thread, "outcome: allow")
	hold.Release()
	w.has(shows(w.see(thread, "Ada chose")), "¬[")
	equal(w, "decisions", w.decisions(), "selected allow")
}

func TestACrashDuringAPostNeitherLosesNorDoublesIt(t *testing.T) {
	t.Parallel()
	lines := strings.Split(strings.TrimSpace(script.NumberedLines(300)), "\n")
	for name, during := range map[string]string{"the first post": "", "a later post": lines[299]} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			hold := w.slack.Hold(slacksim.Match{Method: "chat.postMessage", Containing: during})
			thread := w.ask(script.Lines(300)).Thread
			w.await("the post", hold.Reached)
			w.awaitLog(w.gateway, "turn ended")
			w.eventually("the answer to be stored", func() bool { return strings.Contains(w.cli("sessions", "show", string(thread)), "answered") })
			w.kill()
			w.serve()
			equal(w, "text", strings.Join(w.bodies(thread), "\n"), strings.Join(lines, "\n"))
			w.has(w.screen(thread), "¬Interrupted", "¬Working")
		})
	}
}

func TestAnUnclearFailureDoesNotDoubleAPost(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		if w.slack != nil {
			w.slack.Fail(slacksim.Fault{Match: creates, Status: http.StatusBadGateway, After: true})
			w.slack.Fail(slacksim.Fault{Match: edits, Status: slacksim.Hangup, Times: 2})
		} else {
			w.discord.Fail("create", 1, discordsim.Fault{Status: http.StatusBadGateway, AfterEffect: true})
			w.discord.Fail("edit", 1, discordsim.Fault{Hangup: true})
		}
		w.settled(w.ask(script.Say("whole")).Thread, "whole")
	})
}

func TestAFinalAnswerDoesNotWaitOutA429OnEdits(t *testing.T) {
	w := start(t, setup{})
	w.slack.Fail(slacksim.Fault{Match: edits, Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Minute})
	gate, open := w.gate()
	thread := w.ask(script.Await(w.dir+"/begin"), script.Say("Half, "), gate, script.Say("and all.")).Thread
	w.button(thread, "Stop")
	w.write("begin", "")
	w.await("the 429", func() bool { return w.failedWith(http.StatusTooManyRequests) > 0 })
	open()
	w.settled(thread, "Half, and all.")
}

func TestUnderLoadCardsAndAnswersGoBeforeProgress(t *testing.T) {
	w := start(t, setup{config: "[limits]\nmax_turns_per_user = 16"})
	gate, open := w.gate()
	ask := func(steps ...script.Step) ids.Thread {
		return w.Mention(w.ada, w.AddChannel("busy"), script.Run(steps...)).Thread
	}
	for range 13 {
		ask(script.Words(10, time.Minute))
	}
	ending, asking := ask(script.Say("The "), gate, script.Say("end.")), ask(gate, script.Edit("a.txt", "x"))
	w.prompted(15)
	w.await("the edits that were saved up to be used", func() bool { return w.called("edit") >= 8 })
	before := w.called("edit")
	open()
	w.button(asking, "Allow")
	equal(w, "answer", w.answer(ending, 1).Body, "The end.")
	// In a fair queue thirteen threads' progress would have gone first.
	if n := w.called("edit") - before; n > 6 {
		t.Errorf("%d edits went before them", n)
	}
	for _, call := range w.Calls() {
		equal(w, call.Kind+" is rate limited", call.Status == http.StatusTooManyRequests, false)
	}
}

func TestAnAnswerThatThePlatformRefusesArrivesAsAFile(t *testing.T) {
	w := start(t, setup{})
	for _, m := range []slacksim.Match{creates, edits} {
		m.Containing = "forbidden"
		w.slack.Fail(slacksim.Fault{Match: m, Error: "invalid_blocks", Times: 99})
	}
	thread := w.ask(script.Say("A forbidden word")).Thread
	equal(w, "file", w.file(thread, ".md").File, "A forbidden word")
}

func TestWhereFilesAreRefusedALongAnswerIsPostedWhole(t *testing.T) {
	w := start(t, setup{})
	w.slack.Fail(slacksim.Fault{Method: "files.getUploadURLExternal", Error: "file_uploads_disabled", Times: 99})
	equal(w, "text", strings.Join(w.bodies(w.ask(script.Lines(800)).Thread), "\n"), strings.TrimSpace(script.NumberedLines(800)))
}

func TestADeletedPostIsMadeAgainAndAnArchivedThreadHoldsUpNoOther(t *testing.T) {
	w := start(t, setup{})
	gate, open := w.gate()
	doomed := w.AddChannel("doomed")
	lost := w.Mention(w.ada, doomed, script.Run(gate, script.Edit("a.txt", "x"), script.Stream())).Thread
	kept := w.ask(gate, script.Say("whole")).Thread
	w.button(lost, "Stop")
	w.slack.Archive(doomed)
	w.slack.Delete(w.button(kept, "Stop").Post)
	open()
	w.settled(kept, "whole")
	w.eventually("the archived thread to come to rest", func() bool { return strings.Contains(w.cli("sessions", "show", string(lost)), "idle") })
	w.has(w.decisions(), "¬allow")
}

func TestTheSlashCommandSaysHowToInviteTheBot(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		channel, how := w.general, "create public threads"
		if w.slack != nil {
			channel, how = w.slack.AddChannelWith("elsewhere", slacksim.ChannelOptions{WithoutBot: true}), "/invite"
		} else {
			w.discord.Deny(channel, discordsim.Send)
		}
		w.has(w.told(w.ada, how, func() { w.Slash(w.ada, channel, "where is main?") }), "where is main?")
		equal(w, "prompts", len(w.prompts()), 0)
	})
}

func TestDiscordNamesThreadsAndCatchesUpAfterAGap(t *testing.T) {
	w := start(t, setup{discord: true})
	thread := w.Mention(w.ada, w.general, strings.Repeat("🧪", 70)+" why?").Thread
	w.answer(thread, 1)
	w.has(w.discord.ThreadName(thread), strings.Repeat("🧪", 49))

	w.discord.Drop()
	equal(w, "after a drop", w.followUp(thread, script.Say("resumed")).Body, "resumed")
	w.discord.DropSessions()
	equal(w, "after a lost session", w.followUp(thread, script.Say("fetched")).Body, "fetched")
	post := w.discord.ForumPost(w.ada, w.discord.AddForum("help"), "A title", w.discord.At()+" "+script.Run(script.Say("in a forum")))
	equal(w, "in a forum", w.answer(post.Thread, 1).Body, "in a forum")
	equal(w, "prompts", len(w.prompts()), 4)
}

func TestAPostThatKeepsFailingHoldsUpNoLaterOne(t *testing.T) {
	w := start(t, setup{})
	w.slack.Fail(slacksim.Fault{Method: "upload_url", Status: http.StatusForbidden, Times: 99})
	w.slack.Fail(slacksim.Fault{Match: edits, Error: "never_heard_of_it", Times: 999})
	thread := w.ask(script.Say("first")).Thread
	w.settled(thread, "first")
	w.Reply(w.ada, thread, "!file README.md")
	equal(w, "the next answer", w.followUp(thread, script.Say("second")).Body, "second")
}

func TestAnswersKeepTheirOrderThroughAShortOutage(t *testing.T) {
	w := start(t, setup{})
	for _, m := range []slacksim.Match{creates, edits} {
		m.Containing = "earlier"
		w.slack.Fail(slacksim.Fault{Match: m, Status: http.StatusServiceUnavailable, Times: 99})
	}
	thread := w.ask(script.Say("earlier")).Thread
	w.prompted(1)
	w.ReplyMention(w.ada, thread, script.Run(script.Say("later")))
	w.await("over 10 seconds of retries", func() bool { return w.failedWith(http.StatusServiceUnavailable) >= 7 })
	w.slack.Heal()
	equal(w, "the first answer", w.answer(thread, 1).Body, "earlier")
	w.settled(thread, "earlier", "later")
}

func TestAMentionWhereNoThreadMayBeStartedIsToldWhy(t *testing.T) {
	w := start(t, setup{discord: true})
	w.discord.Deny(w.general, discordsim.StartThreads)
	w.told(w.ada, "create public threads", func() { w.ask(script.Stream()) })
	w.awaitLog(w.gateway, "outcome=stopped")
	equal(w, "replies", len(w.Private(w.ada)), 1)
}
