package faultrun

import (
	"encoding/json"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

func prompted(pid, at int, tag string) agenttest.Entry {
	e := agenttest.Entry{PID: pid, Time: second(at), Direction: agenttest.In}
	e.Method, e.Params.Prompt = "session/prompt", []agenttest.Block{{Type: "text", Text: script.Run(script.Chunks("begin-" + tag))}}
	return e
}

// spoke is a frame from the first agent.
func spoke(at int) agenttest.Entry {
	return agenttest.Entry{PID: 1, Time: second(at), Direction: agenttest.Out}
}

// sound is a run with nothing wrong. The first answer took a grant and two posts, the
// second turn was interrupted before it said anything, and the fourth was dropped.
func sound() evidence {
	request, grant, end := spoke(2), spoke(4), spoke(5)
	request.ID, request.Method, request.Params.ToolCall.Title = json.RawMessage("1"), "session/request_permission", "card-q1z"
	grant.ID, grant.Direction = request.ID, agenttest.In
	grant.Result.Outcome.Outcome, grant.Result.Outcome.OptionID = "selected", "allow"
	end.Result.StopReason = "end_turn"
	return evidence{
		clicks: []click{{"q1z", second(3)}},
		agents: []agenttest.Entry{prompted(1, 1, "q1z"), request, grant, end, prompted(1, 6, "q2z"), prompted(2, 20, "q3z")},
		threads: []thread{{
			id: "thread",
			questions: []question{
				{tag: "q1z", accepted: true, lines: 2},
				{tag: "q2z", accepted: true},
				{tag: "q3z", accepted: true, recalls: "q1z"},
				{tag: "q4z", accepted: true},
				{tag: "q5z"},
			},
			posts: []simtest.Post{
				{Body: "begin-q1z"},
				{Notes: []string{"🔐 Permission: card-q1z", "✅ Ada chose “Allow”."}},
				{Body: script.NumberedLines(2) + "end-q1z", Notes: []string{"demo · 4s"}},
				{Notes: []string{"⚠️ Interrupted", "demo · 12s · ref x"}, Buttons: []simtest.Button{{Label: "Retry"}}},
				{Body: "begin-q3z\nremembered\nend-q3z", Notes: []string{"demo · 0.1s"}},
				{Notes: []string{"🛑 Ada stopped this thread, which dropped 1 queued message."}},
			},
		}},
	}
}

func TestTheCheckerCatchesEachPlantedFault(t *testing.T) {
	post := func(change func([]simtest.Post) []simtest.Post) func(*evidence) {
		return func(e *evidence) { e.threads[0].posts = change(e.threads[0].posts) }
	}
	remove := func(i int) func(*evidence) {
		return post(func(p []simtest.Post) []simtest.Post { return slices.Delete(p, i, i+1) })
	}
	add := func(more ...simtest.Post) func(*evidence) {
		return post(func(p []simtest.Post) []simtest.Post { return append(p, more...) })
	}
	reword := func(i int, body string) func(*evidence) {
		return func(e *evidence) { e.threads[0].posts[i].Body = body }
	}
	offer := func(i int, label string) func(*evidence) {
		return func(e *evidence) { e.threads[0].posts[i].Buttons = []simtest.Button{{Label: label}} }
	}
	speaks := func(at int, pauses ...pause) func(*evidence) {
		return func(e *evidence) { e.agents, e.pauses = append(e.agents, spoke(at)), pauses }
	}
	posts := sound().threads[0].posts
	for name, c := range map[string]struct {
		plant func(*evidence)
		want  kind
	}{
		"nothing":                           {func(*evidence) {}, ""},
		"an answer inside a stalled one":    {func(e *evidence) { p := e.threads[0].posts; p[2], p[4] = p[4], p[2] }, ""},
		"a missing answer":                  {remove(4), lost},
		"a missing failure":                 {remove(3), lost},
		"a silent drop":                     {remove(5), lost},
		"an ack for what was not stored":    {func(e *evidence) { e.threads[0].questions[4].accepted = true }, lost},
		"an answer posted twice":            {add(posts[4]), doubled},
		"more failures than questions":      {add(posts[3], posts[3]), doubled},
		"a draft left beside its answer":    {reword(2, "begin-q1z\n"+posts[2].Body), doubled},
		"a draft left at the end":           {add(posts[0]), garbled},
		"an answer cut short":               {reword(4, "begin-q3z\nremembered"), garbled},
		"a missing line":                    {reword(2, script.NumberedLines(1)+"end-q1z"), garbled},
		"a session that missed a turn":      {reword(4, "begin-q3z\nforgotten\nend-q3z"), stale},
		"a second prompt":                   {func(e *evidence) { e.agents = append(e.agents, prompted(2, 30, "q2z")) }, repeated},
		"a turn that outlives the next":     {speaks(21), overlap},
		"the same, while it was paused":     {speaks(21, pause{second(7), second(22), []int{1}}), ""},
		"the same, while another was":       {speaks(21, pause{second(7), second(22), []int{3}}), overlap},
		"the same, long after it came back": {speaks(40, pause{second(7), second(22), []int{1}}), overlap},
		"a grant with no click":             {func(e *evidence) { e.clicks = nil }, unclicked},
		"a grant before its click":          {func(e *evidence) { e.clicks[0].at = second(5) }, unclicked},
		"a grant for another card's click":  {func(e *evidence) { e.clicks[0].tag = "q2z" }, unclicked},
		"an open card":                      {offer(1, "Allow"), live},
		"a Stop button":                     {offer(0, "Stop"), live},
		"a note that a question waits":      {add(simtest.Post{Notes: []string{"⏳ Queued"}}), live},
	} {
		e := sound()
		c.plant(&e)
		found := e.check()
		if c.want == "" && len(found) > 0 || c.want != "" && (len(found) != 1 || found[0].kind != c.want) {
			t.Errorf("%s: want %q, found %v", name, c.want, found)
		}
	}
}

func TestTheCheckerCatchesAPlantedOrphan(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this needs /proc")
	}
	s, orphan := &site{TB: t}, exec.Command("sleep", "900")
	orphan.Dir = t.TempDir()
	s.must(orphan.Start())
	s.noteOrphans(processesIn(orphan.Dir))
	s.must(orphan.Process.Kill())
	_ = orphan.Wait()
	s.noteOrphans(processesIn(orphan.Dir))
	if found := s.seen.check(); len(found) != 1 || found[0].kind != orphaned {
		t.Errorf("found %v", found)
	}
}
