package conversation

import (
	"strings"
	"time"
	"unicode/utf8"

	"chatbot/internal/access"
	"chatbot/internal/github"
	"chatbot/internal/markdown"
	"chatbot/internal/tasks"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// mayPropose says why nothing could be written to GitHub for this person, if so.
func (s *sitting) mayPropose() (why string) {
	switch hub := s.repo.GitHub; {
	case hub == nil:
		return notOnGitHub(s.record.Repo)
	case !hub.HasToken:
		return "The gateway has no GITHUB_TOKEN for " + hub.Host + ", so it cannot write there."
	case s.record.Direct && !s.rights.Approvable:
		return "Nobody here could approve a write to GitHub. Ask in a channel."
	case s.publishers().Empty():
		return "Nobody could approve a write to GitHub that you ask for. The operator can list you in access.users."
	}
	return ""
}

func (s *sitting) publishers() access.List { return s.Policy.Publishers(s.rights, s.record.Direct) }

// newProposal starts one whose body is this text, made fit to send.
func (s *sitting) newProposal(kind sessions.ProposalKind, body string) sessions.Proposal {
	now, ping := time.Now().UTC(), s.publishers()
	open := min(s.Timeouts.Proposal, s.Store.Retention().Transcript) // its preview and patch last no longer
	p := sessions.Proposal{
		ID: sessions.ApprovalID(sessions.NewID()), Kind: kind, Asker: s.person, Target: s.repo.GitHub.FullName(),
		Made: now, Expires: now.Add(open), Ping: ping.Users, PingGroups: ping.Groups,
	}
	// The marker comes first, where no block that the text leaves open can show it.
	p.Body = strings.TrimSpace(github.Marker(string(p.ID)) + "\n\n" + github.Defuse(s.outward(body)))
	return p
}

// outward scrubs text that is to leave for GitHub.
func (s *sitting) outward(text string) string {
	return s.Scrubber.With(s.HostPaths).Replace(text)
}

func exactly(label, lang, text string) string {
	return "**" + label + "**\n" + markdown.Fence(lang, reveal(text)) + "\n"
}

// propose returns what the answer to a task offers to GitHub, or nil.
func (t *turn) propose() *sessions.Proposal {
	a := t.assignment
	drafting := a.revising || t.Task.Name == tasks.Issue
	if t.result.Outcome != sessions.Answered || !drafting && a.number == 0 || t.repo.GitHub == nil {
		return nil
	}
	t.repo.Agent.LearnSecrets() // a login may have been renewed during the turn
	text, kind, title := t.draft.conclusion(), sessions.NewComment, ""
	if drafting {
		var marked bool
		if _, _, marked = tasks.ParseDraft(text); !marked {
			text = t.result.Text
		}
		if title, text, marked = tasks.ParseDraft(text); a.revising && !marked {
			return nil
		}
		kind, title = sessions.NewIssue, view.Line(github.DefuseTitle(t.outward(title)), github.MaxTitle)
	}
	if drafting && title == "" || !drafting && text == "" {
		return nil
	}
	p := t.newProposal(kind, text)
	why := t.mayPropose()
	for _, open := range t.record.OpenProposals() {
		if a.revising && open.Kind == sessions.NewIssue {
			// It stays theirs to decide, whoever revises it, and they have been called on once.
			p.Asker, p.Ping, p.PingGroups, why = open.Asker, nil, nil, ""
		}
	}
	if utf8.RuneCountInString(p.Body) > github.MaxBody {
		why = "This is longer than the 65,536 characters that GitHub takes, so it is not offered there. Ask for a shorter one."
	}
	if why != "" {
		t.remark(why)
		return nil
	}
	p.Number, p.Title, p.Preview = a.number, title, exactly("Comment", "markdown", p.Body)
	if drafting {
		p.Preview = exactly("Title", "", p.Title) + exactly("Body", "markdown", p.Body)
	}
	return &p
}
