package conversation

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"chatbot/acp"
	"chatbot/internal/agents"
	"chatbot/internal/markdown"
	"chatbot/internal/outbox"
	"chatbot/internal/secret"
	"chatbot/internal/view"
	"chatbot/sessions"
)

const (
	maxAnswer = maxUpload
	// slowStep is how long a step may take before the thread is told which it is.
	slowStep = 3 * time.Second
	// maxThought bounds what is kept of the thought in progress.
	maxThought = 8 << 10
	maxTitle   = 300
)

// draft folds a turn's events into what the thread sees. Everything from the agent
// passes the scrubber here, before anything is cut or stored.
type draft struct {
	turn    sessions.TurnID
	feed    *outbox.Feed
	verbose bool
	// heard, if set, is told the length of the text before the outbox can show it.
	heard func(length int)

	process  *agents.Process
	scrubber *secret.Scrubber
	progress view.Progress
	tools    toolLog

	// answer is what the agent said. With verbose, shown has its thoughts and tools too.
	answer, shown    strings.Builder
	speech, thinking secret.Stream
	messageID        string
	// worked is how much of answer came before the last tool call.
	worked int
	// parted is set when the next words start a new paragraph.
	parted     bool
	cancelSent bool

	// excuse and complaint are chunks held back until it is clear what they are.
	excuse, complaint, reported string

	usage    acp.Usage // the latest
	cost     sessions.Micros
	currency string
}

func newDraft(turn sessions.TurnID, feed *outbox.Feed, verbose bool) *draft {
	return &draft{turn: turn, feed: feed, verbose: verbose}
}

// begin comes before the first event.
func (d *draft) begin(p *agents.Process, scrubber *secret.Scrubber) {
	d.process, d.scrubber = p, scrubber
	d.speech.Scrubber, d.thinking.Scrubber = scrubber, scrubber
}

// add takes an event, and reports false once the answer is too long to take more.
func (d *draft) add(event acp.Event) bool {
	switch e := event.(type) {
	case acp.MessageChunk:
		d.hear(e)
	case acp.ThoughtChunk:
		d.think(e.Text)
	case acp.ToolCall:
		d.use(e)
	case acp.Plan:
		d.progress.Plan = nil
		for _, entry := range e.Entries {
			d.progress.Plan = append(d.progress.Plan, view.Step{
				Text: d.scrubber.Replace(entry.Text), Done: entry.Status == acp.PlanCompleted, Running: entry.Status == acp.PlanInProgress,
			})
		}
	case acp.Usage:
		d.count(e)
	}
	d.progress.Text = d.shown.String()
	if d.heard != nil {
		d.heard(d.shown.Len())
	}
	d.feed.Show(d.turn, d.progress)
	return d.shown.Len() < maxAnswer
}

func (d *draft) hear(chunk acp.MessageChunk) {
	reading := agents.Speech
	if read := d.process.Agent.Read; read != nil {
		reading = read(chunk.Text, agents.Moment{SinceOpen: time.Since(d.process.Opened), First: d.answer.Len() == 0, Cancelled: d.cancelSent})
	}
	switch {
	case reading == agents.Noise || chunk.Text == "":
	case reading == agents.Excuse:
		d.excuse = chunk.Text
	case reading == agents.Complaint && d.complaint == "":
		d.complaint = chunk.Text
	default:
		d.endThought()
		if chunk.MessageID != d.messageID {
			d.endParagraph()
		}
		d.say(d.speech.Write(d.complaint + chunk.Text))
		d.messageID, d.excuse, d.complaint = chunk.MessageID, "", ""
	}
}

func (d *draft) say(text string) {
	if text == "" {
		return
	}
	text = text[:min(len(text), max(maxAnswer-d.shown.Len(), 0))]
	for _, b := range []*strings.Builder{&d.answer, &d.shown} {
		if d.parted {
			part(b)
		}
		b.WriteString(text)
	}
	d.parted = false
}

// endParagraph first lets out what the scrubber was holding back, which belongs to it.
func (d *draft) endParagraph() {
	d.say(d.speech.Flush())
	d.parted = true
}

// part leaves a blank line at the end.
func part(b *strings.Builder) {
	if text := b.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		b.WriteString("\n\n"[strings.Count(text[len(text)-1:], "\n"):])
	}
}

func (d *draft) think(text string) {
	if len(d.progress.Thought) > maxThought {
		d.annotate("💭 " + d.progress.Thought)
		d.progress.Thought = ""
	}
	d.progress.Thought += d.thinking.Write(text)
}

func (d *draft) endThought() {
	thought := strings.TrimSpace(d.progress.Thought + d.thinking.Flush())
	if d.progress.Thought = ""; thought != "" {
		d.annotate("💭 " + thought)
	}
}

func (d *draft) use(call acp.ToolCall) {
	tool, fresh, ended := d.tools.note(call, d.title(call))
	d.progress.Tool = tool
	if fresh {
		d.endParagraph()
		d.worked = d.answer.Len()
	}
	if ended {
		d.endThought()
		d.annotate(view.ToolLine(tool, maxTitle))
	}
}

// annotate keeps a thought or a tool call in the answer, for a verbose thread.
func (d *draft) annotate(text string) {
	if d.verbose && d.shown.Len() < maxAnswer {
		d.endParagraph()
		part(&d.shown)
		d.shown.WriteString("> " + markdown.Escape(text) + "\n")
	}
}

func (d *draft) title(call acp.ToolCall) string {
	return view.Line(d.scrubber.Replace(cmp.Or(call.Title, string(call.Kind))), maxTitle)
}

// count turns session totals into this turn's cost.
func (d *draft) count(usage acp.Usage) {
	if failure := d.process.Agent.Failure; failure != nil {
		d.reported = cmp.Or(failure(usage.Meta), d.reported)
	}
	if d.usage = usage; usage.Cost == nil {
		return
	}
	total := max(sessions.ToMicros(usage.Cost.Amount), 0)
	if total < d.process.Spent { // the agent has started counting again
		d.process.Spent = 0
	}
	d.cost += total - d.process.Spent
	d.process.Spent, d.currency = total, usage.Cost.Currency
}

// modelSpoke reports whether anything has come that only a model could have made.
func (d *draft) modelSpoke() bool {
	return d.answer.Len() > 0 || d.progress.Thought != "" || len(d.tools.calls) > 0
}

// failure returns a failure that the agent sent as if it were an answer, or "".
func (d *draft) failure() string { return cmp.Or(d.reported, d.excuse) }

func (d *draft) cancelled() {
	d.cancelSent = true
	d.setStatus("Stopping…")
}

func (d *draft) setStatus(status string) {
	d.progress.Status = status
	d.feed.Show(d.turn, d.progress)
}

// ifSlow shows a status unless done is called soon. Until then, the draft is not
// to be touched.
func (d *draft) ifSlow(status string) (done func()) {
	var shown sync.WaitGroup
	shown.Add(1)
	timer := time.AfterFunc(slowStep, func() {
		defer shown.Done()
		d.setStatus(status)
	})
	return func() {
		if !timer.Stop() {
			shown.Wait()
			d.setStatus("")
		}
	}
}

// conclusion is the answer less the remarks that the agent made as it worked. If most
// of it came before the last tool call, that was more than remarks.
func (d *draft) conclusion() string {
	text := d.answer.String()
	if len(text) > 2*d.worked {
		text = text[d.worked:]
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

// close returns what the agent said, the text to post, and the tool calls.
func (d *draft) close() (answer, shown string, tools []sessions.Tool) {
	if d.process == nil {
		return "", "", nil
	}
	if d.reported == "" { // so it was the model's own text after all
		d.say(d.speech.Write(d.complaint))
	}
	d.say(d.speech.Flush())
	d.endThought()
	d.progress.Ended = true
	d.feed.Show(d.turn, d.progress)
	return strings.ToValidUTF8(d.answer.String(), ""), strings.ToValidUTF8(d.shown.String(), ""), d.tools.close()
}
