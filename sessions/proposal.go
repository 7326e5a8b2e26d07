package sessions

import (
	"context"
	"slices"
	"time"

	"chatbot/internal/ids"
)

// maxProposals is how many may be open in one thread. The oldest makes room.
const maxProposals = 5

// Proposal is something that may be written to GitHub, shown as a card. Unlike an
// approval it outlives its turn, and nothing but its State changes once it is shown.
type Proposal struct {
	ID    ApprovalID   `json:"id"`
	Kind  ProposalKind `json:"kind"`
	Asker Person       `json:"asker"`
	// Target is the repository's host and path, and Number the issue or pull request.
	Target string `json:"target"`
	Number int    `json:"number,omitempty"`
	Title  string `json:"title,omitempty"`
	Body   string `json:"body,omitempty"`
	Push   *Push  `json:"push,omitempty"`
	// Preview is Markdown that shows exactly what would be sent. It is stored apart, so
	// that the record stays small: see [Claim.WithFile].
	Preview string    `json:"-"`
	Made    time.Time `json:"made"`
	Expires time.Time `json:"expires"`
	// Ping and PingGroups are whom its card calls on.
	Ping       []ids.User  `json:"ping,omitempty"`
	PingGroups []ids.Group `json:"ping_groups,omitempty"`

	State ProposalState `json:"state,omitempty"`
	// By is who last pressed a button.
	By *Person `json:"by,omitempty"`
	// Tried is stored before the write is attempted. From then on it may exist.
	Tried    bool `json:"tried,omitempty"`
	Failures int  `json:"failures,omitempty"`
}

// ProposalKind says what would be written.
type ProposalKind string

// The kinds of proposal.
const (
	NewComment ProposalKind = "comment"
	NewIssue   ProposalKind = "issue"
	NewPull    ProposalKind = "pull_request"
	NewCommit  ProposalKind = "commit" // for a pull request that the thread has opened
)

// ProposalState is how far a proposal has got. Only one that is Accepted is written.
type ProposalState string

// The states of a proposal. All but the first two are final.
const (
	Proposed  ProposalState = ""
	Accepted  ProposalState = "allowed"
	Published ProposalState = "published"
	Discarded ProposalState = "rejected"
	Replaced  ProposalState = "replaced" // by a newer draft
	TooLate   ProposalState = "expired"
	Outdated  ProposalState = "lapsed" // its session has ended, or its branch has moved on
)

// Closed reports whether the proposal can change no more.
func (p *Proposal) Closed() bool { return p.State != Proposed && p.State != Accepted }

// rivals reports whether two proposals are versions of one write.
func (p *Proposal) rivals(other *Proposal) bool {
	return other.Push != nil && p.Push != nil || other.Kind == p.Kind && other.Number == p.Number
}

// Push is the commit of a proposal. Its patch is stored apart from the record.
type Push struct {
	Branch string `json:"branch"`
	Into   string `json:"into"`
	Base   string `json:"base"`
	// Last is the thread's previous commit on the branch, if any.
	Last   string `json:"last,omitempty"`
	Commit string `json:"commit"`
}

// Pull is the pull request that a thread has opened. A branch is the gateway's own only
// while it is named here, and holds the commit that is named here.
type Pull struct {
	Push
	Target string `json:"target"`
	Number int    `json:"number"`
}

// Propose shows a proposal, in place of any that is open for the same thing.
func (t *Thread) Propose(p Proposal, patch []byte) {
	t.expireProposals()
	// One that may have been written stays, since only pressing it finds out.
	t.closeProposals(Replaced, func(old *Proposal) bool { return p.rivals(old) && !old.Tried })
	if open := t.OpenProposals(); len(open) >= maxProposals {
		t.decide(open[0].ID, Replaced, nil)
	}
	t.deliver(Delivery{Proposal: &p})
	t.keepPreview(p.ID, p.Preview)
	if p.Push != nil {
		t.with.kept = append(t.with.kept, Value{Key: patchKey(t.ID, p.ID), Data: string(patch)})
	}
	t.Audit(Event{Kind: EventProposal, User: p.Asker.ID, Name: p.Asker.Name, Approval: p.ID, Detail: string(p.Kind), Content: p.Preview})
}

// Proposal returns one that is in this state, or nil.
func (t *Thread) Proposal(id ApprovalID, state ProposalState) *Proposal {
	if d := t.proposal(id); d != nil && d.Proposal.State == state {
		return d.Proposal
	}
	return nil
}

// OpenProposals lists those that wait for a click, oldest first.
func (t *Thread) OpenProposals() (open []*Proposal) {
	for _, d := range t.Outbox {
		if d.Proposal != nil && d.Proposal.State == Proposed {
			open = append(open, d.Proposal)
		}
	}
	return open
}

// Drafting reports whether the draft of an issue is open, which replies revise.
func (t *Thread) Drafting() bool {
	return slices.ContainsFunc(t.OpenProposals(), func(p *Proposal) bool { return p.Kind == NewIssue })
}

// Choose settles an open proposal as Accepted, which queues its writing, or as Discarded.
// If its time is up it becomes TooLate instead. Choose returns which.
func (t *Thread) Choose(id ApprovalID, state ProposalState, by Person) (ProposalState, error) {
	p := t.Proposal(id, Proposed)
	if p == nil {
		return "", ErrSettled
	}
	if t.expireProposals(); p.State == TooLate {
		return TooLate, nil
	}
	t.decide(id, state, &by)
	if state != Accepted {
		return state, nil
	}
	chore := NewChore(ChorePublish, by)
	chore.Text = string(id)
	return state, t.Request(chore)
}

// Try notes whether an accepted proposal may have been written.
func (t *Thread) Try(id ApprovalID, tried bool) {
	if p := t.Proposal(id, Accepted); p != nil {
		p.Tried = tried
	}
}

// Publish records what an accepted proposal became. It takes a copy, since the audit
// must have the write even if the thread was erased meanwhile.
func (t *Thread) Publish(p Proposal, number int, link string) {
	t.Audit(Event{Kind: EventGitHub, User: p.By.ID, Name: p.By.Name, Approval: p.ID, Detail: string(p.Kind), Link: link})
	if t.Proposal(p.ID, Accepted) == nil {
		return
	}
	t.move(p.ID, Published)
	if p.Push != nil {
		t.FilesOf(t.Repo).Pull = Pull{Push: *p.Push, Target: p.Target, Number: number}
	}
	// Any that was made meanwhile knows nothing of this write, and would repeat it.
	for _, d := range t.Outbox {
		if other := d.Proposal; other != nil && !other.Closed() && p.rivals(other) {
			t.decide(other.ID, Outdated, nil)
		}
	}
}

// Falter records that an accepted proposal could not be written. Its next state is
// Proposed, if it may be pressed again, or else Outdated.
func (t *Thread) Falter(id ApprovalID, next ProposalState, why string) {
	if p := t.Proposal(id, Accepted); p != nil {
		p.Failures++
		t.move(id, next)
		t.Audit(Event{Kind: EventGitHub, User: p.By.ID, Name: p.By.Name, Approval: id, Detail: "failed", Content: why})
		t.expireProposals() // its deadline may have passed while it was not open
	}
}

// Patch returns the patch of a proposal's commit.
func (s *Store) Patch(ctx context.Context, t *Thread, id ApprovalID) ([]byte, error) {
	patch, err := s.backend.Get(ctx, patchKey(t.ID, id))
	return []byte(patch), err
}

// Preview returns what a proposal's card shows.
func (s *Store) Preview(ctx context.Context, thread ids.Thread, id ApprovalID) (string, error) {
	return s.backend.Get(ctx, previewKey(thread, id))
}

// keepPreview deletes one that is empty.
func (t *Thread) keepPreview(id ApprovalID, text string) {
	t.with.kept = append(t.with.kept, Value{Key: previewKey(t.ID, id), Data: text})
}

func (t *Thread) closeProposals(state ProposalState, match func(*Proposal) bool) {
	for _, p := range t.OpenProposals() {
		if match(p) {
			t.decide(p.ID, state, nil)
		}
	}
}

// eraseProposals also has their cards deleted, which are no longer of any use.
func (t *Thread) eraseProposals() {
	t.withdraw(func(d *Delivery) bool { return d.Proposal != nil })
	for _, d := range t.Outbox {
		if p := d.Proposal; p != nil {
			t.move(p.ID, Outdated)
			t.keepPreview(p.ID, "")
			*p = Proposal{ID: p.ID, State: Outdated}
		}
	}
}

func (t *Thread) decide(id ApprovalID, state ProposalState, by *Person) {
	event := Event{Kind: EventVerdict, Approval: id, Detail: string(state)}
	if by != nil {
		event.User, event.Name = by.ID, by.Name
	}
	t.move(id, state).By = by
	t.Audit(event)
}

func (t *Thread) move(id ApprovalID, state ProposalState) *Proposal {
	d := t.proposal(id)
	d.Proposal.State = state
	d.Revision++
	if d.Proposal.Closed() && d.Proposal.Push != nil {
		t.with.kept = append(t.with.kept, Value{Key: patchKey(t.ID, id)})
	}
	return d.Proposal
}

func (t *Thread) proposal(id ApprovalID) *Delivery {
	return t.find(func(d *Delivery) bool { return d.Proposal != nil && d.Proposal.ID == id })
}
