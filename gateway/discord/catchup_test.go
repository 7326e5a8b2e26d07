package discord

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
)

func (w *world) awaitMark(past simtest.Sent) {
	w.t.Helper()
	simtest.Await(w.t, w.core, "the watermark", func() bool {
		mark, _ := w.core.Recall(w.t.Context(), markKey)
		return parseSnowflake(mark) >= parseSnowflake(digits(past.ID))
	})
}

func TestAGapIsFetchedInOrder(t *testing.T) {
	for name, gap := range map[string]func(w *world, p replica, during func()){
		"restart": func(w *world, p replica, during func()) {
			w.check(p.stop())
			during()
			w.start()
		},
		"lost session": func(w *world, _ replica, during func()) {
			w.Refuse(true)
			w.DropSessions()
			during()
			w.Refuse(false)
			w.await("a connection", w.Connected)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fast)
			hidden, forum := w.AddChannel("hidden"), w.AddForum("help")
			w.Deny(hidden, discordsim.View)
			w.Mention(w.ann, w.general, "from before the first start")
			p := w.start()
			old, dm := w.message(w.Mention(w.ann, w.general, "old")), w.message(w.DM(w.ann, "old"))

			var missed []simtest.Sent
			want := []string{"old"}
			gap(w, p, func() {
				for i := range pageSize + 20 {
					want = append(want, strconv.Itoa(i))
					w.Reply(w.ann, old.Thread, strconv.Itoa(i))
				}
				fresh := w.Mention(w.ann, w.general, "new")
				w.Mention(w.ann, hidden, "unreadable")
				missed = append(missed, fresh, w.Reply(w.ann, fresh.Thread, "more"), w.DM(w.ann, "new"), w.ForumPost(w.ann, forum, "post", w.At()))
				w.Fail("list-messages", 1, discordsim.Fault{Status: 502})
			})
			w.message(w.Reply(w.ann, old.Thread, "live"))
			for _, sent := range missed {
				w.message(sent)
			}
			// A message may be passed again, but never ahead of an earlier one.
			same(t, "thread", firstPasses(w.texts(old.Thread)), append(want, "live"))
			same(t, "DM", firstPasses(w.texts(dm.Thread)), []string{"old", "new"})
			if slices.Contains(w.texts(""), "from before the first start") {
				t.Error("old history was answered")
			}
		})
	}
}

func firstPasses(texts []string) (first []string) {
	for _, text := range texts {
		if !slices.Contains(first, text) {
			first = append(first, text)
		}
	}
	return first
}

func TestAGuildsOutageIsAGap(t *testing.T) {
	w := newWorld(t, fast)
	w.start()
	var sent simtest.Sent
	w.Outage(func() { sent = w.Mention(w.ann, w.general, "anyone?") })
	same(t, "text", w.message(sent).Text, "anyone?")
}

func TestAGapIsReadOnceDiscordRecovers(t *testing.T) {
	w := newWorld(t, fast)
	missed := w.Mention(w.ann, w.general, "anyone?")
	in := newInbox(w.platform(), w.core)
	c, err := in.channel(t.Context(), parseSnowflake(digits(w.general)))
	w.check(err)
	w.Fail("list-messages", 4, discordsim.Fault{Status: 502})
	w.check(in.passMissed(t.Context(), c, 0))
	same(t, "passed", w.texts(missed.Thread), []string{"anyone?"})
}

func TestTheWatermarkStopsAtWhatWasNotStored(t *testing.T) {
	w := newWorld(t, discordsim.Options{Unlimited: true, Heartbeat: 300 * time.Millisecond})
	p := w.start()
	stored := w.Mention(w.ann, w.general, "stored")
	w.message(stored)
	w.core.always("", errStoreDown)
	lost := w.Mention(w.ann, w.general, "lost")
	w.awaitPrivate(w.ann, notTaken)
	w.awaitMark(stored)
	w.check(p.stop())
	mark, _ := w.core.Recall(t.Context(), markKey)
	if parseSnowflake(mark) >= parseSnowflake(digits(lost.ID)) {
		t.Error("the watermark passed a message that was not stored")
	}

	w.core.always("", nil)
	w.start()
	w.message(lost)
	same(t, "passed", w.texts(""), []string{"stored", "lost"})
}

func TestWatermark(t *testing.T) {
	now := time.Now()
	base := snowflakeAt(now)
	w := watermark{held: map[snowflake]int{}}
	settle := func() {
		for range 2 {
			now = now.Add(settleTime)
			w.tick(now)
		}
	}
	expect := func(when string, want snowflake) {
		t.Helper()
		same(t, when, w.value()-base, want)
	}
	w.rewind(base)
	w.saw(base + 9)
	w.tick(now)
	expect("while earlier messages may still arrive", 0)
	w.hold(base + 3)
	w.hold(base + 5)
	settle()
	expect("with work under way", 3)
	w.release(base+3, true)
	w.release(base+5, false)
	expect("after a failure", 5)
	w.rewind(base + 1)
	settle()
	expect("at a new session", 5)
	w.rewind(base + 20)
	expect("when another replica got further", 20)
}
