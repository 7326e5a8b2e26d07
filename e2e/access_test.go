package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
	"chatbot/sessions"
)

const notListed = "not on the list"

// audit returns one line of kind, user and detail for each selected event.
func (w *world) audit(args ...string) string {
	w.Helper()
	var lines []string
	for line := range strings.Lines(w.cli(append([]string{"audit"}, args...)...)) {
		var e sessions.Event
		w.must(json.Unmarshal([]byte(line), &e))
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Name, " ", e.Detail)), " "))
	}
	return strings.Join(lines, "\n")
}

func (w *world) group(members ...ids.User) ids.Group {
	if w.slack != nil {
		return w.slack.AddGroup(members...)
	}
	role := w.discord.AddRole("team")
	for _, member := range members {
		w.discord.SetRoles(member, role)
	}
	return role
}

func TestSomeoneWhoIsNotListedIsRefusedAtEveryEntryPoint(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		w.told(w.bob, string(w.bob), func() { w.Mention(w.bob, w.general, "hello") })
		w.DM(w.bob, "hello")
		question := w.ask(script.Tool("Read"), script.Edit("a.txt", "x"), script.Crash())
		card := w.see(question.Thread, "[Reject]")
		w.ReplyMention(w.bob, question.Thread, "stop")
		w.told(w.bob, notListed, func() { w.Slash(w.bob, w.general, "hello") })
		w.told(w.bob, notListed, func() { w.React(w.bob, question.ID, "🛑") })
		w.told(w.bob, notListed, func() { w.Click(w.bob, w.button(question.Thread, "Stop")) })
		w.told(w.bob, "not yours to decide", func() { w.Click(w.bob, card.Buttons[0]) })
		equal(w, "decisions so far", w.decisions(), "")

		w.Click(w.ada, press(card, "Reject"))
		w.told(w.bob, notListed, func() { w.Click(w.bob, w.button(question.Thread, "Retry")) })
		w.told(w.bob, notListed, func() { w.Click(w.bob, w.button(question.Thread, "Details")) })
		equal(w, "prompts", len(w.prompts()), 1)
		equal(w, "cancels", len(w.received("session/cancel")), 0)
		equal(w, "replies, of which one is to three messages", len(w.Private(w.bob)), 7)
		audit := w.audit("--user", string(w.bob))
		equal(w, "refusals on record", strings.Count(audit, "refusal Bob not listed"), 8)
		w.has(audit, "refusal Bob may not approve")
	})
}

// TestRolesAgainstActions has each role ask in a listed channel and in a DM, and
// try to settle an approval, to forget and to stop in someone else's thread.
func TestRolesAgainstActions(t *testing.T) {
	t.Parallel()
	const refused, readOnly, asks = "refused", "mode: readOnly", "mode: default"
	for role, c := range map[string]struct {
		access            string
		inChannel, inDM   string
		approves, forgets bool
	}{
		"member":                 {`users = ["{ada}"]`, readOnly, refused, false, false},
		"user":                   {`users = ["{ada}", "{bob}"]`, asks, asks, false, false},
		"user by group":          {`users = ["{ada}", "{group}"]`, asks, asks, false, false},
		"member, with approvers": {"users = [\"{ada}\"]\napprovers = [\"{cy}\"]", asks, refused, false, false},
		"user, with approvers":   {"users = [\"{ada}\", \"{bob}\"]\napprovers = [\"{cy}\"]", asks, readOnly, false, false},
		"approver by group":      {"users = [\"{ada}\"]\napprovers = [\"{group}\"]", asks, refused, true, false},
		"admin":                  {"users = [\"{ada}\"]\nadmins = [\"{bob}\"]", asks, asks, true, true},
	} {
		for _, platform := range []string{"slack", "discord"} {
			t.Run(role+"/"+platform, func(t *testing.T) {
				w := newWorld(t, setup{discord: platform == "discord"})
				group := w.group(w.bob)
				w.setup.access = strings.ReplaceAll(c.access, "{group}", string(group)) + "\nchannels = [\"{general}\"]"
				w.configure()
				w.serve()

				mode := script.Run(script.Mode())
				equal(w, "in the channel", w.answer(w.Mention(w.bob, w.general, mode).Thread, 1).Body, c.inChannel)
				if c.inDM == refused {
					w.told(w.bob, notListed, func() { w.DM(w.bob, mode) })
				} else {
					equal(w, "in a DM", w.answer(w.DM(w.bob, mode).Thread, 1).Body, c.inDM)
				}

				thread := w.ask(script.Edit("a.txt", "x"), script.Silence()).Thread
				allow := w.button(thread, "Allow")
				if c.approves {
					if strings.Contains(c.access, "approvers") {
						w.has(strings.Join(w.Pings(), " "), string(group), "¬"+string(w.ada))
					}
					w.Click(w.bob, allow)
					w.see(thread, "Bob chose “Allow”")
				} else {
					w.told(w.bob, "not yours to decide", func() { w.Click(w.bob, allow) })
				}
				if c.forgets {
					w.ReplyMention(w.bob, thread, "!forget")
					w.see(thread, "Bob had this thread forgotten")
				} else {
					w.told(w.bob, "Only the person who started", func() { w.ReplyMention(w.bob, thread, "!forget") })
					w.ReplyMention(w.bob, thread, "stop")
					w.see(thread, "Stopped by Bob")
				}
			})
		}
	}
}

func TestApproversAreCalledOnAndTheAskerMayNotDecide(t *testing.T) {
	onBoth(t, setup{access: "users = [\"{ada}\"]\napprovers = [\"{cy}\"]"}, func(w *world) {
		thread := w.ask(script.Edit("a.txt", "x")).Thread
		allow := w.button(thread, "Allow")
		equal(w, "pings", strings.Join(w.Pings(), " "), string(w.cy))
		w.told(w.ada, "not yours to decide", func() { w.Click(w.ada, allow) })
		w.Click(w.cy, allow)
		w.has(w.answer(thread, 1).Body, "outcome: allow")
	})
}

func TestOnlyAnAdminGrantsBeyondTheThread(t *testing.T) {
	onBoth(t, setup{plain: true, access: "users = [\"{ada}\"]\nadmins = [\"{cy}\"]"}, func(w *world) {
		thread := w.ask(script.Ask("deploy", script.Option{ID: "a", Kind: "allow_always", Name: "Always"})).Thread
		always := w.button(thread, "Always")
		w.see(thread, "only an admin can choose it")
		w.told(w.ada, "only an admin", func() { w.Click(w.ada, always) })
		w.Click(w.cy, always)
		w.answer(thread, 1)
		equal(w, "decisions", w.decisions(), "selected a")
	})
}

func TestSomeoneWhoMayOnlyAskIsReadOnlyInATrustedPersonsThread(t *testing.T) {
	onBoth(t, setup{access: "users = [\"{ada}\"]\nchannels = [\"{general}\"]"}, func(w *world) {
		thread := w.ask(script.Edit("a.txt", "x")).Thread
		w.Click(w.ada, w.button(thread, "Always allow write_file"))
		w.answer(thread, 1)
		w.ReplyMention(w.bob, thread, script.Run(script.Edit("b.txt", "x"), script.Ask("anyway")))
		w.has(shows(w.answer(thread, 2)), "read-only", "outcome: reject", "was refused")
		equal(w, "files", len(w.inWorkspaces("b.txt")), 0)
		w.told(w.bob, "nobody could approve", func() { w.ReplyMention(w.bob, thread, "STATUS") })
		w.ReplyMention(w.ada, thread, script.Run(script.Mode()))
		equal(w, "Ada's next turn", w.answer(thread, 3).Body, "mode: default")
	})
}

func TestGuestsOutsidersAndSharedChannelsCountOnlyWhenListed(t *testing.T) {
	w := newWorld(t, setup{})
	guest, outsider, listed := w.slack.AddGuest("Gus"), w.slack.AddExternal("Olga"), w.slack.AddExternal("Lee")
	shared := slacksim.ChannelOptions{Shared: true}
	open, closed := w.slack.AddChannelWith("open", shared), w.slack.AddChannelWith("closed", shared)
	w.setup.access = fmt.Sprintf("users = [\"{ada}\", %q, %q]\nchannels = [%q]", listed, w.group(guest), open)
	w.configure()
	w.serve()
	w.told(guest, notListed, func() { w.Mention(guest, open, "hello") })
	w.told(outsider, notListed, func() { w.Mention(outsider, open, "hello") })
	w.told(w.ada, string(closed), func() { w.Mention(w.ada, closed, "hello") })
	w.slack.Fail(slacksim.Fault{Method: "users.info", Containing: strings.TrimPrefix(string(w.cy), "slack:"), Error: "internal_error", Times: 99})
	w.told(w.cy, "could not check", func() { w.Mention(w.cy, open, "hello") })
	w.answer(w.Mention(listed, open, "hello").Thread, 1)
	equal(w, "prompts", len(w.prompts()), 1)
}

func TestBotsNeedListingAndCannotLoop(t *testing.T) {
	t.Parallel()
	for _, platform := range []string{"slack", "discord"} {
		t.Run(platform, func(t *testing.T) {
			w := newWorld(t, setup{discord: platform == "discord", access: "users = [\"{ada}\"]\nchannels = [\"{general}\"]"})
			listed, other := w.AddBot("listed"), w.AddBot("other")
			w.serve("--allow", string(listed))
			thread := w.ask().Thread
			for n := 1; n <= 4; n++ {
				w.answer(thread, n)
				w.ReplyMention(other, thread, "again")
				w.ReplyMention(listed, thread, "again")
			}
			w.ReplyMention(listed, thread, "again")
			w.see(thread, "Bots have asked 3 questions")
			w.followUp(thread)
			w.ReplyMention(listed, thread, "again")
			w.has(shows(w.answer(thread, 6)), "read-only")
			equal(w, "prompts", len(w.prompts()), 6)
			w.Mention(listed, w.general, "!close")
			for range 4 {
				w.Mention(listed, w.general, "again")
			}
			w.eventually("the rest to be refused", func() bool { return strings.Count(w.audit(), "too many threads by a bot") == 2 })
			w.prompted(9)
			equal(w, "notices", strings.Count(w.screen(thread), "Bots have asked"), 1)
		})
	}
}

func TestATurnIsRefusedIfItsModeOrModelCannotBeSet(t *testing.T) {
	t.Parallel()
	for want, s := range map[string]setup{
		"permission_mode": {switches: agenttest.Switches{Refuse: "permission_mode"}},
		"scripted::m1":    {options: "model_selection = \"nonsense\"\npermission_mode = \"ask\""},
	} {
		t.Run(want, func(t *testing.T) {
			w := start(t, s)
			w.has(shows(w.answer(w.ask().Thread, 1)), "Nothing was run", want)
			equal(w, "prompts", len(w.prompts()), 0)
		})
	}
}

func TestTheAuditSaysWhoDidWhatAndForgetErasesTheContent(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]setup{"embedded": {}, "redis": {redis: true, discord: true}} {
		t.Run(name, func(t *testing.T) {
			w := start(t, s)
			question := w.ask(script.Say("pelican"), script.Edit("pelican.txt", "x"), script.Stream())
			thread := string(question.Thread)
			w.Click(w.ada, w.button(question.Thread, "Allow"))
			w.see(question.Thread, "word2")
			w.React(w.ada, question.ID, "🛑")
			w.answer(question.Thread, 1)
			w.answer(w.ask(script.Say("heron")).Thread, 1)

			events := []string{"ask Ada", "request Ada", "verdict Ada allowed", "tool Ada edit running", "stop Ada running", "outcome Ada stopped"}
			w.has(w.audit("--thread", thread, "--since", "1h"), append(events, "¬answered")...)
			equal(w, "events of long ago", w.audit("--until", "2020-01-01"), "")
			w.has(w.cli("audit"), "pelican.txt")
			w.has(w.cli("sessions"), thread, "pelican", "heron")
			w.has(w.cli("sessions", "export", thread), "## Ada", "pelican", "word1 word2", "Stopped by Ada")

			w.Reply(w.ada, question.Thread, "!forget")
			w.see(question.Thread, "forgotten")
			w.has(w.audit("--thread", thread), append(events, "forget Ada")...)
			w.has(w.cli("audit")+w.cli("sessions"), "¬pelican", "heron")
			w.ReplyMention(w.ada, question.Thread, "what now?")
			w.has(w.prompted(3).Prompt()+w.cli("sessions", "export", thread), "¬pelican")
			equal(w, "files", len(w.inWorkspaces("pelican.txt")), 0)
			equal(w, "the agent lives", alive(w.prompted(1).PID), false)
		})
	}
}

func TestTheOperatorDeletesAThreadWhetherOrNotTheGatewayRuns(t *testing.T) {
	w := start(t, setup{})
	first, second := w.ask(script.Say("pelican")).Thread, w.ask(script.Say("heron")).Thread
	w.answer(first, 1)
	w.answer(second, 1)
	w.cli("sessions", "delete", string(first))
	w.eventually("the workspace to go", func() bool { return len(w.inWorkspaces("README.md")) == 1 })
	w.kill()
	w.has(w.cli("sessions", "delete", string(second)), "and the files")
	equal(w, "workspaces", len(w.inWorkspaces("README.md")), 0)
	w.has(w.cli("sessions")+w.cli("audit"), "¬pelican", "¬heron")
}

func TestBudgetsBlockAndCostIsCountedAcrossARestart(t *testing.T) {
	onBoth(t, setup{access: `users = ["{ada}", "{bob}"]`, config: "[budgets]\nuser_cost = 1\nchannel_turns = 4"}, func(w *world) {
		thread := w.ask(script.Cost(0.3)).Thread
		w.has(shows(w.answer(thread, 1)), "$0.30")
		w.has(shows(w.followUp(thread, script.Cost(0.1))), "$0.10")
		w.kill()
		w.serve()
		w.has(shows(w.followUp(thread, script.Cost(0.7))), "$0.70")
		w.has(shows(w.followUp(thread)), "You reached the daily cap on cost", "00:00 UTC")
		w.told(w.ada, "You: 3 turns, cost 1.10 of 1.00", func() { w.Slash(w.ada, w.general, "usage") })

		w.answer(w.Mention(w.bob, w.general, "hello").Thread, 1)
		w.has(shows(w.answer(w.Mention(w.bob, w.general, "hello").Thread, 1)), "This channel reached the daily cap on turns")
		equal(w, "prompts", len(w.prompts()), 4)
	})
}
