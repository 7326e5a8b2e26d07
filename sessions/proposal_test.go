package sessions

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func proposing(kinds ...ProposalKind) *Thread {
	t := &Thread{Repo: "demo", Updated: time.Unix(1e9, 0)}
	for i, kind := range kinds {
		p := Proposal{ID: ApprovalID(fmt.Sprint(i)), Kind: kind, Preview: "pelican", Expires: t.Updated.Add(time.Hour)}
		switch kind {
		case NewComment:
			p.Number = i
		case NewPull:
			p.Push = &Push{}
		default:
		}
		t.Propose(p, []byte("pelican"))
	}
	return t
}

func TestAProposalIsAcceptedOnceAndOnlyInTime(t *testing.T) {
	th := proposing(NewIssue, NewPull)
	_, first := th.Choose("0", Accepted, Person{})
	_, second := th.Choose("0", Accepted, Person{})
	th.Updated = th.Updated.Add(2 * time.Hour)
	late, _ := th.Choose("1", Accepted, Person{})
	if first != nil || !errors.Is(second, ErrSettled) || late != TooLate || len(th.Queue) != 1 || th.Proposal("0", Accepted) == nil {
		t.Errorf("got %v, %v and %q, with the queue %v", first, second, late, th.Queue)
	}
}

func TestANewerDraftSparesOneThatWasAccepted(t *testing.T) {
	th := proposing(NewIssue)
	_, err := th.Choose("0", Accepted, Person{})
	th.Propose(Proposal{ID: "next", Kind: NewIssue}, nil)
	th.Abandon(1)
	if err != nil || th.Proposal("0", Accepted) == nil {
		t.Errorf("got %v: %s", err, encode(th.Outbox))
	}
}

func TestOpenProposalsAreBounded(t *testing.T) {
	th := proposing(NewComment, NewComment, NewComment, NewComment, NewComment, NewComment)
	if len(th.OpenProposals()) != maxProposals || th.Proposal("0", Replaced) == nil {
		t.Errorf("got %s", encode(th.Outbox))
	}
}

func TestEraseTakesProposalsAndTheirPatches(t *testing.T) {
	th := proposing(NewIssue, NewPull)
	_, err := th.Choose("1", Accepted, Person{})
	th.Erase()
	stored := map[string]string{}
	for _, value := range th.with.kept {
		stored[value.Key] = value.Data
	}
	if left := fmt.Sprint(string(encode(th)), stored); err != nil || strings.Contains(left, "pelican") || th.Proposal("1", Accepted) != nil {
		t.Errorf("got %v: %s", err, left)
	}
}

func TestADraftMadeWhileItsForerunnerWasBeingWrittenIsNotWrittenToo(t *testing.T) {
	th := proposing(NewIssue)
	for _, id := range []ApprovalID{"0", "1"} {
		if _, err := th.Choose(id, Accepted, Person{}); err != nil {
			t.Fatal(err)
		}
		th.Propose(Proposal{ID: ApprovalID(fmt.Sprint(len(th.Outbox))), Kind: NewIssue, Expires: th.Updated.Add(time.Hour)}, nil)
	}
	th.Publish(*th.Proposal("0", Accepted), 7, "")
	if th.Proposal("1", Outdated) == nil || th.Drafting() {
		t.Error("a second issue can still be made")
	}
}

func TestAProposalThatFailsAfterItsTimeGetsNoButtonsBack(t *testing.T) {
	th := proposing(NewIssue)
	_, err := th.Choose("0", Accepted, Person{})
	th.Updated = th.Updated.Add(2 * time.Hour)
	th.Falter("0", Proposed, "")
	if err != nil || th.Proposal("0", TooLate) == nil {
		t.Errorf("got %v: %s", err, encode(th.Outbox))
	}
}

func TestAPreviewIsKeptBesideTheRecordUntilItsCardIsFinal(t *testing.T) {
	th := proposing(NewIssue)
	stored := func() (data string) {
		for _, value := range th.with.write(th.ID, Retention{}).Values {
			data = value.Data
		}
		return data
	}
	if record := string(encode(th)); strings.Contains(record, "pelican") || stored() != "pelican" {
		t.Errorf("got %q beside %s", stored(), record)
	}
	_, err := th.Choose("0", Discarded, Person{})
	if err != nil || stored() == "" {
		t.Errorf("got %v, and the card has yet to be edited", err)
	}
	if th.Delivered(1, th.Delivery(1).Revision); stored() != "" {
		t.Error("it outlives its delivery")
	}
}
