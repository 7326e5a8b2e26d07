package faultrun

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// evidence is all that the checker knows of a run.
type evidence struct {
	threads []thread
	clicks  []click
	agents  []agenttest.Entry
	pauses  []pause
	orphans []string
}

type thread struct {
	id        ids.Thread
	questions []question
	posts     []simtest.Post
}

// question is a message whose answer runs from "begin-TAG" to "end-TAG", and whose
// card, if it has one, shows "card-TAG".
type question struct {
	tag string
	// accepted is false if the platform got no ack, or the asker was told to try
	// again. Such a question may still be answered.
	accepted bool
	// lines is how many numbered lines its answer has.
	lines int
	// recalls is the tag of the question whose answer the agent is asked to recall.
	recalls string
}

// click is a press of Allow by someone who may approve.
type click struct {
	tag string
	at  time.Time
}

// pause is a time for which a gateway was stopped, while its agents were not.
type pause struct {
	from, until time.Time
	agents      []int
}

// wakeUp is how long a gateway that comes back has to end its agents.
const wakeUp = 5 * time.Second

type kind string

const (
	lost      kind = "no answer"
	doubled   kind = "two answers"
	garbled   kind = "a damaged answer"
	stale     kind = "a stale session"
	repeated  kind = "a prompt delivered twice"
	overlap   kind = "two turns at once"
	unclicked kind = "a grant without its click"
	live      kind = "something left live"
	orphaned  kind = "an orphan process"
)

type finding struct {
	kind   kind
	thread ids.Thread
	detail string
}

func (e evidence) check() (found []finding) {
	for _, th := range e.threads {
		found = append(found, th.check()...)
	}
	for _, orphan := range e.orphans {
		found = append(found, finding{kind: orphaned, detail: orphan})
	}
	turns, _ := e.checkTurns()
	return slices.Concat(found, turns, e.checkGrants())
}

var (
	footer   = regexp.MustCompile(`(^|· )([\d.]+s|\d+m( \d+s)?)( ·|$)`)
	dropped  = regexp.MustCompile(`dropped (\d+) queued`)
	beginTag = regexp.MustCompile(`begin-(q\d+z)`)
	cardTag  = regexp.MustCompile(`card-(q\d+z)`)
)

func tagIn(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func shows(p simtest.Post) string { return p.Body + "\n" + strings.Join(p.Notes, "\n") }

func button(p simtest.Post, label string) (simtest.Button, bool) {
	i := slices.IndexFunc(p.Buttons, func(b simtest.Button) bool { return b.Label == label })
	if i < 0 {
		return simtest.Button{}, false
	}
	return p.Buttons[i], true
}

// ending is how a thread shows that a question is over. It has no tag if the agent
// had said nothing.
type ending struct {
	tag, text string
	// failure is the line that says why there is no whole answer.
	failure string
}

// endings reads a thread as a person would. Unfinished is any text with no ending.
func (th thread) endings() (endings []ending, unfinished string) {
	var overtaken []string // answers whose next post stalled, so that a later one came first
	for _, p := range th.posts {
		if match := dropped.FindStringSubmatch(shows(p)); match != nil {
			n, _ := strconv.Atoi(match[1])
			endings = append(endings, slices.Repeat([]ending{{failure: "🛑 Dropped"}}, n)...)
			continue
		}
		if strings.Contains(shows(p), "🔐") {
			continue
		}
		was, now := tagIn(beginTag, unfinished), tagIn(beginTag, p.Body)
		if n := len(overtaken); was != "" && now != "" && now != was {
			overtaken, unfinished = append(overtaken, unfinished), ""
		} else if was == "" && now == "" && p.Body != "" && n > 0 {
			overtaken, unfinished = overtaken[:n-1], overtaken[n-1]
		}
		unfinished += p.Body + "\n"
		n := len(p.Notes)
		if n == 0 || !footer.MatchString(p.Notes[n-1]) {
			continue
		}
		end := ending{tag: tagIn(beginTag, unfinished), text: unfinished}
		if _, retry := button(p, "Retry"); n > 1 && (retry || strings.HasPrefix(p.Notes[n-2], "🛑")) {
			end.failure = p.Notes[n-2]
		}
		endings, unfinished = append(endings, end), ""
	}
	return endings, strings.TrimSpace(strings.Join(overtaken, "") + unfinished)
}

func (th thread) check() (found []finding) {
	report := func(k kind, format string, args ...any) {
		found = append(found, finding{k, th.id, fmt.Sprintf(format, args...)})
	}
	for _, p := range th.posts {
		offers := slices.ContainsFunc(p.Buttons, func(b simtest.Button) bool { return b.Label != "Retry" && b.Label != "Details" })
		if offers || strings.Contains(shows(p), "⏳") {
			report(live, "post %s", p.ID)
		}
	}
	endings, unfinished := th.endings()
	if unfinished != "" {
		report(garbled, "text with no ending: %.80q", unfinished)
	}
	open, answered, nameless := slices.Clone(th.questions), map[string]bool{}, 0
	for _, end := range endings {
		i := slices.IndexFunc(open, func(q question) bool { return q.tag == end.tag })
		switch {
		case end.tag == "" && end.failure != "":
			nameless++
			continue
		case i < 0 || len(beginTag.FindAllString(end.text, 2)) > 1:
			report(doubled, "%.80q", end.text)
		case end.failure != "":
		case strings.Count(end.text, "end-"+end.tag) != 1 || !hasLines(end.text, open[i].lines):
			report(garbled, "the answer to %s", end.tag)
		case answered[open[i].recalls] && !strings.Contains(end.text, script.Remembered):
			report(stale, "%s knows nothing of %s", end.tag, open[i].recalls)
		}
		if answered[end.tag] = end.failure == ""; i >= 0 {
			open = slices.Delete(open, i, i+1)
		}
	}
	if nameless > len(open) {
		report(doubled, "%d failures for the %d questions with no other ending", nameless, len(open))
	}
	if owed := slices.DeleteFunc(open, func(q question) bool { return !q.accepted }); nameless < len(owed) {
		report(lost, "%d failures for %v", nameless, owed)
	}
	return found
}

func hasLines(text string, n int) bool {
	numbered := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return !strings.HasPrefix(line, "line ") })
	return strings.Join(numbered, "") == script.NumberedLines(n)
}

// turn lasts from a prompt to its response, or else to its agent's last sign of life.
type turn struct {
	tag         string
	pid         int
	from, until time.Time
}

func (e evidence) turns() (turns []*turn) {
	running := map[int]*turn{}
	for _, entry := range e.agents {
		if agenttest.Noted("started")(entry) {
			delete(running, entry.PID)
		}
		if agenttest.Received("session/prompt")(entry) {
			// Only the last script counts: a refilled session is told the earlier ones.
			first := script.Parse(entry.Prompt()).Steps[0]
			running[entry.PID] = &turn{tag: tagIn(beginTag, first.Text(0)), pid: entry.PID, from: entry.Time}
			turns = append(turns, running[entry.PID])
		}
		if t := running[entry.PID]; t != nil {
			t.until = entry.Time
		}
		if agenttest.Ended(entry) {
			delete(running, entry.PID)
		}
	}
	return turns
}

// checkTurns also counts the turns that were stranded, which no gateway can prevent.
func (e evidence) checkTurns() (found []finding, stranded int) {
	threadOf := map[string]ids.Thread{}
	for _, th := range e.threads {
		for _, q := range th.questions {
			threadOf[q.tag] = th.id
		}
	}
	before := map[ids.Thread][]*turn{}
	for _, t := range e.turns() {
		id := threadOf[t.tag]
		for _, earlier := range before[id] {
			switch {
			case earlier.tag == t.tag:
				found = append(found, finding{repeated, id, t.tag})
			case !earlier.until.After(t.from):
			case e.stranded(earlier, t):
				stranded++
			default:
				found = append(found, finding{overlap, id, fmt.Sprint(*earlier, " and ", *t)})
			}
		}
		before[id] = append(before[id], t)
	}
	return found, stranded
}

// stranded reports whether a turn went on beside the next only because its gateway
// was stopped, and so could not end it, and whether it was ended in time afterwards.
func (e evidence) stranded(t, next *turn) bool {
	return slices.ContainsFunc(e.pauses, func(p pause) bool {
		return slices.Contains(p.agents, t.pid) && !slices.Contains(p.agents, next.pid) &&
			next.from.After(p.from) && t.until.Before(p.until.Add(wakeUp))
	})
}

func (e evidence) checkGrants() (found []finding) {
	asked := map[string]string{}
	for _, entry := range e.agents {
		request := fmt.Sprint(entry.PID, "/", string(entry.ID))
		if entry.Method == "session/request_permission" {
			asked[request] = tagIn(cardTag, entry.Params.ToolCall.Title)
		}
		if granted(entry) && !slices.ContainsFunc(e.clicks, func(c click) bool { return c.tag == asked[request] && c.at.Before(entry.Time) }) {
			found = append(found, finding{kind: unclicked, detail: asked[request]})
		}
	}
	return found
}

func granted(e agenttest.Entry) bool {
	return agenttest.Decided(e) && strings.HasPrefix(e.Result.Outcome.OptionID, "allow")
}
