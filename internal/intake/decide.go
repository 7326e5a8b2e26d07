package intake

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/form"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

const errSettled reply = "That request is no longer open, so your answer changed nothing."

// card returns the open card that an action is about, if the author may settle it.
// A question of the agent's is for its asker too, even one who may approve nothing.
func (r *request) card(ctx context.Context, action view.Action) (*sessions.Approval, error) {
	var card *sessions.Approval
	if r.record != nil {
		card = r.record.Pending(sessions.ApprovalID(action.Ref))
	}
	if card == nil || action.Kind == view.FillForm && card.Form == nil {
		return nil, errSettled
	}
	r.lookUp(ctx)
	asked := card.Form != nil && card.Asker.ID == r.From.ID && r.rights.Refusal == ""
	return card, r.mayDecide(ctx, card.ID, card.Asker, asked)
}

func (r *request) decide(ctx context.Context, action view.Action) error {
	card, err := r.card(ctx, action)
	if err != nil {
		return err
	}
	if action.Option >= len(card.Options) {
		return errSettled
	}
	option, by := card.Options[action.Option], r.person()
	if option.Reach == sessions.ReachBeyond && !r.rights.Admin {
		return r.deny(ctx, "reaches beyond the thread", sessions.Event{Approval: card.ID, Option: option.ID},
			"That choice may hold beyond this thread, so only an admin can make it. The request is still waiting.")
	}
	return r.settle(ctx, func(t *sessions.Thread) error {
		return t.Settle(sessions.Verdict{Approval: card.ID, State: sessions.Decided, Option: option, By: &by})
	})
}

// choose presses a button of a proposal. Whoever asked for it may discard it, but
// only someone who may approve for them can have it written.
func (r *request) choose(ctx context.Context, action view.Action) error {
	p := r.record.Proposal(sessions.ApprovalID(action.Ref), sessions.Proposed)
	if p == nil {
		return errSettled
	}
	r.lookUp(ctx)
	own := action.Chosen() == sessions.Discarded && p.Asker.ID == r.From.ID && r.rights.Refusal == ""
	if err := r.mayDecide(ctx, p.ID, p.Asker, own); err != nil {
		return err
	}
	var state sessions.ProposalState
	err := r.settle(ctx, func(t *sessions.Thread) (err error) {
		state, err = t.Choose(p.ID, action.Chosen(), r.person())
		return err
	})
	if err == nil && state == sessions.TooLate {
		return reply("That has expired, so nothing was sent. Use the command again for a new one.")
	}
	return err
}

// mayDecide refuses an author, already looked up, who may not settle a card of this
// asker's. Own says that this choice is theirs without being an approver.
func (r *request) mayDecide(ctx context.Context, card sessions.ApprovalID, asker sessions.Person, own bool) error {
	switch attempt := (sessions.Event{Approval: card}); {
	case r.rights.Refusal == access.LookupFailed:
		return r.deny(ctx, string(access.LookupFailed), attempt, r.refusal())
	case !own && !r.rights.MaySettle(asker.ID):
		return r.deny(ctx, "may not approve", attempt, "This request is not yours to decide. It is still waiting for someone who may.")
	}
	return nil
}

func (r *request) settle(ctx context.Context, change func(*sessions.Thread) error) error {
	if err := r.update(ctx, change); !errors.Is(err, sessions.ErrSettled) {
		return err
	}
	return errSettled
}

// OnFormClick implements [gateway.Handler].
func (in *Intake) OnFormClick(ctx context.Context, c gateway.Click) (*gateway.Form, gateway.Reply, error) {
	r, err := in.newRequest(ctx, c.Origin, c.Thread)
	if err != nil {
		return nil, "", err
	}
	r.heardByAll = "form/" + string(c.From.ID) + "/" + string(c.Action)
	action, _ := view.ParseAction(c.Action)
	action.Kind = view.FillForm
	card, err := r.card(ctx, action)
	if err == nil && action.Option >= 0 && action.Option < card.Form.Parts {
		return form.Dialog(card.Form, action.Option, c.Action), "", nil
	}
	text, err := r.answer(ctx, cmp.Or(err, error(errSettled)))
	return nil, text, err
}

// OnSubmit implements [gateway.Handler].
func (in *Intake) OnSubmit(ctx context.Context, s gateway.Submission) (gateway.Reply, error) {
	r, err := in.newRequest(ctx, s.Origin, s.Thread)
	if err != nil {
		return "", err
	}
	action, ok := view.ParseAction(s.Action)
	if !ok || action.Kind != view.FillForm {
		return r.answer(ctx, errSettled)
	}
	return r.answer(ctx, r.fill(ctx, action, s.Values))
}

func (r *request) fill(ctx context.Context, action view.Action, values [][]string) error {
	card, err := r.card(ctx, action)
	if err != nil {
		return err
	}
	for _, field := range values {
		for i := range field {
			field[i] = r.Scrubber.Replace(field[i])
		}
	}
	answers, err := form.Answers(card.Form, action.Option, values)
	if err != nil {
		typed := slices.DeleteFunc(slices.Concat(values...), view.IsToken)
		return reply("The question is still open. " + markdown.Escape(err.Error()) + "\n\nYou wrote:\n" + markdown.Fence("", strings.Join(typed, "\n")))
	}
	return r.settle(ctx, func(t *sessions.Thread) error { return t.Fill(card.ID, action.Option, answers, r.person()) })
}
