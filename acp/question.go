package acp

import (
	"bytes"
	"encoding/json"
	"slices"
)

// maxQuestions bounds a turn's open questions. Further ones are dismissed.
const maxQuestions = 256

// Question is an event that the agent waits on: a [*PermissionRequest] or an [*Elicitation]. It gets exactly one
// answer, from whichever comes first: a call of one of its methods, the turn's Cancel, the turn's end, or the
// agent withdrawing it. No answer blocks.
type Question interface {
	Event
	// Dismiss answers as cancelled, which grants nothing, unless the question has its answer.
	Dismiss()
}

// Withdrawn says that the agent no longer wants an answer to a question that was still open. Question is the
// same pointer as the earlier event.
type Withdrawn struct{ Question Question }

func (Withdrawn) size() int { return overhead }

// request is the JSON-RPC request behind a Question.
type request struct {
	id        json.RawMessage
	dismissal any // the result that answers it as cancelled
	turn      *Turn
	question  Question
}

// pose makes q an event of the turn, or dismisses it if nobody could answer. t may be nil.
func (c *Client) pose(t *Turn, q Question, r *request) {
	r.turn, r.question = t, q
	if t != nil && t.admit(r) {
		t.emit(q)
	} else {
		c.conn.post(message{ID: r.id, Result: r.dismissal})
	}
}

func (t *Turn) admit(r *request) bool {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	if t.session.turn != t || t.grace != nil || len(t.questions) >= maxQuestions {
		return false
	}
	t.questions = append(t.questions, r)
	return true
}

// answer sends a reply, unless the request has had one.
func (r *request) answer(reply message) error {
	t, s := r.turn, r.turn.session
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(t.questions, r)
	if i < 0 || s.client.Err() != nil {
		return ErrAnswered
	}
	t.questions = slices.Delete(t.questions, i, i+1)
	reply.ID = r.id
	s.client.conn.post(reply)
	return nil
}

func (r *request) dismiss() { _ = r.answer(message{Result: r.dismissal}) }

// withdraw ends the open question with this id, if the turn has one.
func (t *Turn) withdraw(id json.RawMessage) {
	t.session.mu.Lock()
	open := slices.Clone(t.questions)
	t.session.mu.Unlock()
	for _, r := range open {
		if bytes.Equal(r.id, id) && r.answer(message{Error: errCancelled}) == nil {
			t.emit(Withdrawn{r.question})
		}
	}
}

// dismissQuestions needs the session's lock held.
func (t *Turn) dismissQuestions() {
	for _, r := range t.questions {
		t.session.client.conn.post(message{ID: r.id, Result: r.dismissal})
	}
	t.questions = nil
}
