package sessions

import (
	"slices"
	"time"
)

// maxAttempts is how many owners may die preparing a turn before it is given up.
const maxAttempts = 3

// Turn is the question that is being answered.
type Turn struct {
	Question
	Started time.Time `json:"started"`
	// Prompted is stored before the prompt is sent. From then on the agent may
	// have it, and it is never sent again unless a person asks.
	Prompted bool `json:"prompted,omitempty"`
	Attempts int  `json:"attempts,omitempty"`
	// StoppedBy is set once someone has asked for the turn to stop.
	StoppedBy *Person `json:"stopped_by,omitempty"`
	// Verdicts lists the turn's settled approvals, in order.
	Verdicts []Verdict `json:"verdicts,omitempty"`
}

// Outcome is how a turn ended.
type Outcome string

// The outcomes of a turn.
const (
	Answered    Outcome = "answered"
	CutShort    Outcome = "cut_short" // by the agent, at a limit of its own
	Stopped     Outcome = "stopped"
	TimedOut    Outcome = "timed_out"
	Refused     Outcome = "refused" // by the gateway, before the agent had the prompt
	Capped      Outcome = "capped"  // by a daily budget
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted" // the gateway went away
)

// WentWrong reports whether the same question might do better if asked again.
func (o Outcome) WentWrong() bool {
	return o == Failed || o == Interrupted || o == TimedOut || o == Refused
}

// Result is what a turn came to.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Reason explains any outcome but Answered to the people in the thread.
	Reason string `json:"reason,omitempty"`
	Text   string `json:"text,omitempty"`
	// Remarks are what the thread should know about how the answer was reached.
	Remarks  []string      `json:"remarks,omitempty"`
	Tools    []Tool        `json:"tools,omitempty"`
	Repo     string        `json:"repo,omitempty"`
	Commit   string        `json:"commit,omitempty"`
	ReadOnly bool          `json:"read_only,omitempty"`
	Took     time.Duration `json:"took,omitempty"`
	Cost     Micros        `json:"cost,omitempty"`
	Currency string        `json:"currency,omitempty"`
}

// Tool is one tool call of a turn.
type Tool struct {
	Title  string     `json:"title"`
	Status ToolStatus `json:"status"`
}

// ToolStatus is how far a tool call got.
type ToolStatus string

// The states of a tool call. One that its turn's end overtook is cancelled.
const (
	ToolRunning   ToolStatus = "running"
	ToolCompleted ToolStatus = "completed"
	ToolFailed    ToolStatus = "failed"
	ToolCancelled ToolStatus = "cancelled"
)

// Start makes the next question the running turn, if there is one and none is running.
func (t *Thread) Start() {
	job := t.Next()
	if t.Turn != nil || job == nil || job.Chore != "" || t.Unsaved() != nil {
		return
	}
	t.Turn = &Turn{Question: job.Question, Started: t.Updated}
	t.Queue = t.Queue[1:]
	t.ShowPanel(nil)
	t.expireProposals()
	t.unqueue(job.ID)
	t.deliver(Delivery{Answer: &Answer{Turn: job.ID}})
}

// Prompt records that the running turn is about to reach this session, along with
// the thread's earlier messages. It reports false if the turn has been stopped,
// and must not be sent.
func (t *Thread) Prompt(session Session, earlier []Quote) bool {
	if t.Turn == nil || t.Turn.StoppedBy != nil {
		return false
	}
	t.Turn.Prompted, t.Session = true, session
	t.Audience.Unread = t.Audience.Unread && t.Turn.Command
	if len(earlier) > 0 {
		t.Turn.Context = earlier
	}
	for _, quote := range earlier {
		t.Heard(quote.From)
	}
	return true
}

// Finish ends the running turn: its cards close, its answer becomes final and it
// joins the transcript. Shown is the answer as it is to be posted.
func (t *Thread) Finish(result Result, shown string) {
	turn := t.Turn
	if turn == nil {
		return
	}
	t.CloseCards()
	t.withdraw(func(d *Delivery) bool { return d.Status != nil })
	t.Turn = nil
	t.Turns++
	if !turn.Prompted { // the next question gets it instead
		t.Audience.Context, turn.Context = Latest(append(turn.Context, t.Audience.Context...)), nil
	}
	result.Took = t.Updated.Sub(turn.Started)
	t.with.exchanges = append(t.with.exchanges, Exchange{
		Number: t.Turns, At: turn.Started, Question: turn.Question, Prompted: turn.Prompted, Result: result,
	})
	t.Audit(Event{
		Kind: EventOutcome, User: turn.Asker.ID, Name: turn.Asker.Name, Turn: turn.ID,
		Detail: string(result.Outcome), Cost: result.Cost.Float(), Content: result.Reason,
	})

	answer := Answer{Turn: turn.ID, Text: shown, Result: &result, Tools: len(result.Tools)}
	result.Text, result.Tools = "", nil
	if d := t.answer(turn.ID); d != nil {
		d.Answer = &answer
		d.Revision++
	} else { // its progress could not be posted, but the end still may be
		t.deliver(Delivery{Answer: &answer})
	}
}

// Aim binds a stop to what its sender could have meant, so that a late copy
// never hits a later turn. The zero Aim means everything.
type Aim struct {
	// Turn spares everything unless this turn is running.
	Turn TurnID
	// Sent spares the questions that were sent after it.
	Sent time.Time
}

func (a Aim) hits(q Question) bool { return a.Sent.IsZero() || !q.Sent.After(a.Sent) }

// Stop asks the running turn to stop, closes its cards and drops the queued
// questions. It reports whether it hit the turn, and how many it dropped.
func (t *Thread) Stop(by Person, aim Aim) (running bool, dropped int) {
	if aim.Turn != "" && (t.Turn == nil || t.Turn.ID != aim.Turn) {
		return false, 0
	}
	stopped := func(id TurnID, detail string) {
		t.Audit(Event{Kind: EventStop, User: by.ID, Name: by.Name, Turn: id, Detail: detail})
	}
	running = t.Turn != nil && aim.hits(t.Turn.Question)
	if running && t.Turn.StoppedBy == nil {
		t.Turn.StoppedBy = &by
		stopped(t.Turn.ID, "running")
		t.CloseCards()
	}
	var unused []Quote
	t.Queue = slices.DeleteFunc(t.Queue, func(job Job) bool {
		awaitsRepo := t.Repo == "" && !job.Chore.EndsSession()
		if job.Chore != "" && !awaitsRepo || !aim.hits(job.Question) {
			return false
		}
		dropped++
		unused = append(unused, job.Context...)
		t.unqueue(job.ID)
		stopped(job.ID, "queued")
		return true
	})
	t.Audience.Context = Latest(append(unused, t.Audience.Context...))
	if len(t.questions()) == 0 {
		t.withdraw(func(d *Delivery) bool { return d.Menu != nil })
	}
	return running, dropped
}

// HandOver lets any replica take the thread at once, as if its owner had died.
func (t *Thread) HandOver() {
	t.Owner = Owner{Term: "handed over"}
	if t.Turn != nil {
		t.Turn.Attempts--
	}
	t.with.wake = true
}

// claim gives the thread an owner, and puts right what the last one left undone.
func (t *Thread) claim(owner Owner) {
	cutShort, sameReplica := t.Owner.Term != "", t.Owner.Replica == owner.Replica
	t.Owner = owner
	if !cutShort {
		return
	}
	for i := range t.Outbox {
		t.Outbox[i].doubt()
	}
	if t.Turn == nil {
		return
	}
	if t.Turn.Attempts++; !t.Turn.Prompted && t.Turn.Attempts < maxAttempts {
		return
	}
	result := Result{Outcome: Interrupted, Repo: t.Repo}
	if !t.Turn.Prompted {
		result.Reason = "Interrupted: the gateway kept stopping before the agent had this question. Nothing was run."
	} else if t.Turn.Task.Base == "" { // nobody knows what it did to the thread's files
		files := t.FilesOf(t.Repo)
		files.Changed, files.Due = true, sameReplica
	}
	if d := t.answer(t.Turn.ID); d != nil {
		result.Text = d.Answer.Text
	}
	t.Finish(result, result.Text)
}
