package discord

import (
	"strconv"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

func TestHistory(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *world) {
		p := w.platform()
		history := func(before simtest.Sent, limit int) (lines []string) {
			quotes, err := p.History(t.Context(), before.Thread, before.ID, limit)
			w.check(err)
			for _, q := range quotes {
				lines = append(lines, q.From.Name+": "+q.Text)
			}
			return lines
		}
		first := w.Mention(w.ann, w.general, "why?")
		same(t, "before the first", history(first, 10), nil)
		same(t, "with no thread yet", history(simtest.Sent{Thread: first.Thread}, 10), []string{"Ann: why?"})
		w.post(p, first.Thread, gateway.Post{Heading: "head", Body: "because", Notes: []string{"3 tools"}})
		w.post(p, first.Thread, gateway.Post{Notes: []string{"working"}})
		next := w.Reply(w.ann, first.Thread, "and?")
		want := []string{"Ann: why?", "anvil: because"}
		same(t, "short", history(next, 10), want)

		want = append(want, "Ann: and?")
		for i := range pageSize + 5 {
			w.Reply(w.ann, first.Thread, strconv.Itoa(i))
			want = append(want, "Ann: "+strconv.Itoa(i))
		}
		end := w.Reply(w.ann, first.Thread, "end")
		same(t, "long", history(end, 200), want)
		same(t, "limited", history(end, 2), want[len(want)-2:])

		post := w.ForumPost(w.ann, w.AddForum("help"), "title", "text")
		same(t, "forum", history(w.Reply(w.ann, post.Thread, "up"), 10), []string{"Ann: text"})
		w.DeleteMessage(first.ID)
		same(t, "with the starter deleted", history(next, 10), want[1:2])
		w.Fail("list-messages", 1, discordsim.Fault{Status: 500})
		if _, err := p.History(t.Context(), first.Thread, end.ID, 10); err == nil {
			t.Error("a failed read passed for an empty thread")
		}
	})
}

func TestStanding(t *testing.T) {
	w := newWorld(t, fast)
	ops := w.AddRole("ops")
	w.SetRoles(w.ann, ops)
	groups := func(p *Platform, of gateway.Origin) []ids.Group {
		standing, err := p.Standing(t.Context(), of)
		w.check(err)
		return standing.Groups
	}
	p := w.start().Platform
	inGuild, inDM := w.message(w.Mention(w.ann, w.general, "hi")).Origin, w.message(w.DM(w.ann, "hi")).Origin
	same(t, "from the event", groups(p, inGuild), []ids.Group{ops})
	same(t, "in a DM with no role listed", groups(p, inDM), nil)
	same(t, "look-ups", w.count("get-member")+w.count("list-guilds"), 0)

	w.groups = []ids.Group{ops}
	same(t, "with no event", groups(w.platform(), inGuild), []ids.Group{ops})
	same(t, "in a DM", groups(w.platform(), inDM), []ids.Group{ops})
	stranger := gateway.Origin{From: gateway.Person{ID: "discord:1"}, Direct: true}
	same(t, "a stranger", groups(w.platform(), stranger), nil)
	for kind, of := range map[string]gateway.Origin{"get-channel": inGuild, "get-member": inGuild, "list-guilds": inDM} {
		w.Fail(kind, 1, discordsim.Fault{Status: 500})
		if _, err := w.platform().Standing(t.Context(), of); err == nil {
			t.Errorf("a failed %s was not an error", kind)
		}
	}

	w.SetRoles(w.ann)
	same(t, "after losing the role", groups(p, w.message(w.Mention(w.ann, w.general, "hi")).Origin), nil)
}
