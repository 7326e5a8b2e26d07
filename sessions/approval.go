package sessions

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"chatbot/internal/ids"
)

// ErrSettled says that an approval is no longer open.
var ErrSettled = errors.New("the approval is no longer open")

// ApprovalID names one permission request of an agent's.
type ApprovalID string

// Approval is a permission request, or a question of the agent's, shown as a card.
type Approval struct {
	ID    ApprovalID `json:"id"`
	Asker Person     `json:"asker"`
	Title string     `json:"title"`
	// Preview is Markdown that shows exactly what would run or change.
	Preview    string      `json:"preview"`
	Options    []Option    `json:"options"`
	Ping       []ids.User  `json:"ping,omitempty"`
	PingGroups []ids.Group `json:"ping_groups,omitempty"`
	// Form is set for a question.
	Form *Form `json:"form,omitempty"`
	// Wait is how long the card stays open.
	Wait    time.Duration `json:"wait"`
	Verdict *Verdict      `json:"verdict,omitempty"`
}

// Form is what an agent's question asks for. One with no fields only asks for consent.
type Form struct {
	// Fields are in the form that package acp stores.
	Fields json.RawMessage `json:"fields,omitempty"`
	// Parts is how many dialogs the fields take, and Filled lists those submitted so
	// far, with their Answers. A form with a Menu takes none.
	Parts   int                 `json:"parts,omitempty"`
	Filled  []int               `json:"filled,omitempty"`
	Answers map[string][]string `json:"answers,omitempty"`
	Menu    *Setting            `json:"menu,omitempty"`
}

// The options of a question.
var (
	Accept  = Option{ID: "accept", Name: "Continue", Allows: true}
	Decline = Option{ID: "decline", Name: "Decline"}
	Cancel  = Option{ID: "cancel", Name: "Cancel"}
)

// Option is one of the answers that the agent offers.
type Option struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Allows bool   `json:"allows,omitempty"`
	Reach  Reach  `json:"reach,omitempty"`
}

// Reach says what an option decides, beyond the request that it answers.
type Reach string

// The reaches of an option.
const (
	ReachOnce   Reach = ""
	ReachThread Reach = "thread"
	ReachBeyond Reach = "beyond" // may outlast the thread, so only an admin grants it
)

// Verdict is how an approval was settled.
type Verdict struct {
	Approval ApprovalID `json:"approval"`
	State    State      `json:"state"`
	// Option is set only when State is Decided.
	Option Option `json:"option,omitzero"`
	// Answers are by the name of the field, for a question that was accepted.
	Answers map[string][]string `json:"answers,omitempty"`
	// By is who clicked, or who stopped the turn.
	By *Person `json:"by,omitempty"`
}

// State is why an approval is closed. Only Decided can grant anything.
type State string

// The states of a settled approval.
const (
	Decided   State = "decided"
	Expired   State = "expired"   // nobody decided in time
	Lapsed    State = "lapsed"    // its turn was stopped, ended or was interrupted
	Retracted State = "retracted" // the agent no longer asks
	Unshown   State = "unshown"   // the platform would not take its card
)

// Open adds a card to the running turn. It reports false if the turn is being
// stopped, and nobody is to be asked.
func (t *Thread) Open(a Approval) bool {
	if t.Turn == nil || t.Turn.StoppedBy != nil {
		return false
	}
	settled := slices.ContainsFunc(t.Turn.Verdicts, func(v Verdict) bool { return v.Approval == a.ID })
	if !settled && t.card(a.ID) == nil {
		t.deliver(Delivery{Approval: &a})
		t.Audit(Event{
			Kind: EventRequest, User: a.Asker.ID, Name: a.Asker.Name, Turn: t.Turn.ID, Approval: a.ID,
			Content: a.Title + "\n" + a.Preview,
		})
	}
	return true
}

// Pending returns an approval that is still open, or nil.
func (t *Thread) Pending(id ApprovalID) *Approval {
	if d := t.card(id); d != nil && d.Approval.Verdict == nil {
		return d.Approval
	}
	return nil
}

// Settle closes an open approval. The first verdict stands: any later one gets ErrSettled.
func (t *Thread) Settle(v Verdict) error {
	if t.Pending(v.Approval) == nil {
		return ErrSettled
	}
	t.settle(t.card(v.Approval), v)
	return nil
}

// Fill takes one part of an open form's answers, and settles it with the last.
func (t *Thread) Fill(id ApprovalID, part int, answers map[string][]string, by Person) error {
	a := t.Pending(id)
	if a == nil || a.Form == nil {
		return ErrSettled
	}
	form := a.Form
	if form.Answers == nil {
		form.Answers = map[string][]string{}
	}
	maps.Copy(form.Answers, answers)
	if !slices.Contains(form.Filled, part) {
		form.Filled = append(form.Filled, part)
	}
	if len(form.Filled) < form.Parts {
		t.card(id).Revision++
		return nil
	}
	return t.Settle(Verdict{Approval: id, State: Decided, Option: Accept, Answers: form.Answers, By: &by})
}

func (t *Thread) settle(d *Delivery, v Verdict) {
	d.Approval.Verdict = &v
	d.Revision++
	t.Turn.Verdicts = append(t.Turn.Verdicts, v)

	event := Event{Kind: EventVerdict, Turn: t.Turn.ID, Approval: v.Approval, Detail: string(v.State), Content: v.Option.Name}
	if v.By != nil {
		event.User, event.Name = v.By.ID, v.By.Name
	}
	if v.State == Decided {
		event.Detail, event.Option = "rejected", v.Option.ID
		if v.Option.Allows {
			event.Detail = "allowed"
		}
		if len(v.Answers) > 0 {
			event.Content = string(encode(v.Answers))
		}
	}
	t.Audit(event)
}

// CloseCards settles the open approvals of a turn that is ending.
func (t *Thread) CloseCards() {
	for i := range t.Outbox {
		if a := t.Outbox[i].Approval; a != nil && a.Verdict == nil {
			t.settle(&t.Outbox[i], Verdict{Approval: a.ID, State: Lapsed, By: t.Turn.StoppedBy})
		}
	}
}

func (t *Thread) card(id ApprovalID) *Delivery {
	return t.find(func(d *Delivery) bool { return d.Approval != nil && d.Approval.ID == id })
}
