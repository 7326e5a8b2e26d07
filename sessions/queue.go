package sessions

import (
	"errors"
	"slices"
	"time"

	"chatbot/internal/ids"
)

// MaxQueue is how many jobs may wait in one thread.
const MaxQueue = 10

// ErrFull refuses a job because too many, or too many posts, are waiting already.
var ErrFull = errors.New("the thread's queue is full")

// TurnID names a question and the turn that answers it, in buttons and in the log.
type TurnID string

// Job is something that waits for the owner: a question, or else a chore. A chore
// has an ID and an Asker, and its argument in Text.
type Job struct {
	Question
	Chore Chore `json:"chore,omitempty"`
	// Option is the setting that ChoreSettings is to change to Text, if any.
	Option string `json:"option,omitempty"`
	// From is the thread that ChoreFork copies, up to its turn number Through.
	From    ids.Thread `json:"from,omitempty"`
	Through int        `json:"through,omitempty"`
}

// Chore is a job for the thread's agent or workspace. It goes through the queue
// because only the owner has those, and they are at rest only between turns.
type Chore string

// The chores. From ChoreNew on, each does all that the one before does.
const (
	ChoreDiff     Chore = "diff"     // the thread's changes are posted
	ChoreFile     Chore = "file"     // one of its files is posted
	ChoreSettings Chore = "settings" // its settings are shown or changed
	ChoreFork     Chore = "fork"     // it takes on another thread's conversation and files
	ChorePull     Chore = "pr"       // its changes are proposed as a pull request
	ChorePublish  Chore = "github"   // the proposal with this id is written
	ChoreNew      Chore = "new"      // the next question starts a fresh session
	ChoreClose    Chore = "close"    // the bot stops following the thread
	ChoreForget   Chore = "forget"   // what was said and done in it is erased
)

// NewChore returns a chore that has no argument yet.
func NewChore(kind Chore, by Person) Job {
	return Job{Chore: kind, ID: TurnID(NewID()), Asker: by}
}

// EndsSession reports whether the thread's agent is closed for the chore.
func (c Chore) EndsSession() bool { return c == ChoreNew || c == ChoreClose || c == ChoreForget }

// Attachment is a file that came with a question, and is still on the platform.
type Attachment struct {
	Name string `json:"name"`
	MIME string `json:"mime,omitempty"`
	Size int64  `json:"size,omitempty"`
	Ref  string `json:"ref"`
}

// Question is a prompt that has been accepted.
type Question struct {
	ID      TurnID      `json:"id"`
	Message ids.Message `json:"message,omitempty"`
	Asker   Person      `json:"asker"`
	Text    string      `json:"text,omitempty"`
	// Command is set if Text is one of the agent's own commands, which the operator allows.
	Command     bool         `json:"command,omitempty"`
	Task        Task         `json:"task,omitzero"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Context     []Quote      `json:"context,omitempty"`
	// RetryOf is the turn that this one asks again.
	RetryOf TurnID `json:"retry_of,omitempty"`
	// Sent is by the platform's clock, so that it compares with a stop's.
	Sent time.Time `json:"sent,omitzero"`
}

// Task makes a question a command that has a prompt. Its Text starts with the Name.
type Task struct {
	Name string `json:"name,omitempty"`
	// Prompt is what the agent got in place of the question's Text. It is set only in
	// the transcript.
	Prompt string `json:"prompt,omitempty"`
	// Base is set for a turn that runs on this commit, apart from the thread's files.
	Base string `json:"base,omitempty"`
}

// Ask queues a question.
func (t *Thread) Ask(q Question) error {
	if len(t.Queue) >= MaxQueue || t.backedUp() {
		return ErrFull
	}
	t.Join(q.Asker, q.Sent)
	if !q.Command {
		q.Context, t.Audience.Context = Latest(append(q.Context, t.Audience.Context...)), nil
	}
	if q.Asker.Bot {
		t.Audience.BotRun++
	}
	ahead := len(t.questions())
	if t.Turn != nil {
		ahead++
	}
	if ahead > 0 {
		t.deliver(Delivery{Queued: &Queued{Turn: q.ID, Ahead: ahead}})
	}
	t.Queue = append(t.Queue, Job{Question: q})
	t.Audit(Event{Kind: EventAsk, User: q.Asker.ID, Name: q.Asker.Name, Turn: q.ID, Content: q.Text})
	return nil
}

// Request queues a chore. One that ends the session is taken even by a full
// queue, unless it is last there already.
func (t *Thread) Request(chore Job) error {
	n := len(t.Queue)
	if chore.Chore.EndsSession() && n > 0 && t.Queue[n-1].Chore == chore.Chore {
		return nil
	}
	if n >= MaxQueue && (!chore.Chore.EndsSession() || n >= 2*MaxQueue) {
		return ErrFull
	}
	t.Queue = append(t.Queue, chore)
	return nil
}

// Next returns the job that is first in the queue, if it can run.
func (t *Thread) Next() *Job {
	if len(t.Queue) == 0 || !t.Queue[0].Chore.EndsSession() && t.Repo == "" {
		return nil
	}
	return &t.Queue[0]
}

// Done carries out the record's part of a chore, and reports false if that chore
// was not next.
func (t *Thread) Done(id TurnID) bool {
	job := t.Next()
	if job == nil || job.ID != id || job.Chore == "" || t.Turn != nil {
		return false
	}
	t.Queue = t.Queue[1:]
	if job.Chore == ChorePublish { // its event has the outcome
		return true
	}
	t.Audit(Event{Kind: EventKind(job.Chore), User: job.Asker.ID, Name: job.Asker.Name})
	if !job.Chore.EndsSession() {
		return true
	}
	t.ShowPanel(nil)
	t.closeProposals(Outdated, func(*Proposal) bool { return true })
	t.Session = Session{Since: t.Turns}
	t.Audience.Context = nil
	// A question that came after the chore has opened the thread again.
	if job.Chore != ChoreNew && len(t.questions()) == 0 {
		t.Audience = Audience{Askers: t.Audience.Askers}
	}
	if job.Chore == ChoreForget {
		t.Erase()
		t.Files, t.Settings = nil, t.Settings.Tightening()
	}
	return true
}

// Erase drops the transcript, the checkpoints, the proposals, and the content of the
// thread's audit events.
func (t *Thread) Erase() {
	for _, files := range t.Files {
		t.DropFiles(files.Repo)
	}
	t.eraseProposals()
	t.Title, t.Named, t.Forgotten = "", false, true
	t.with.erase = true
}

// Inherit gives a new thread another's turns, which its first session will be told.
func (t *Thread) Inherit(turns []Exchange) {
	for _, turn := range turns {
		t.Turns++
		turn.Number = t.Turns
		t.with.exchanges = append(t.with.exchanges, turn)
	}
	t.Session.Refill = len(turns) > 0
}

// Retrying reports whether a turn is being asked again at this moment.
func (t *Thread) Retrying(id TurnID) bool {
	return t.Turn != nil && t.Turn.RetryOf == id || slices.ContainsFunc(t.Queue, func(j Job) bool { return j.RetryOf == id })
}

// ChooseRepo settles the thread's repository, so that its questions can run.
func (t *Thread) ChooseRepo(name string) {
	t.Repo = name
	t.withdraw(func(d *Delivery) bool { return d.Menu != nil })
}

// OfferRepos shows a menu of repositories, unless one is showing.
func (t *Thread) OfferRepos(names []string) {
	if !slices.ContainsFunc(t.Outbox, func(d Delivery) bool { return d.Menu != nil && !d.Withdrawn }) {
		t.deliver(Delivery{Menu: &Menu{Repos: names}})
	}
}

// questions returns the queue without its chores.
func (t *Thread) questions() []Job {
	return slices.DeleteFunc(slices.Clone(t.Queue), func(j Job) bool { return j.Chore != "" })
}

// unqueue takes back the post that says that a question waits.
func (t *Thread) unqueue(id TurnID) {
	t.withdraw(func(d *Delivery) bool { return d.Queued != nil && d.Queued.Turn == id })
}
