package conversation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"chatbot/acp"
	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/agents"
	"chatbot/internal/outbox"
	"chatbot/internal/secret"
	"chatbot/sessions"
)

// startTimeout allows for a first clone, or an agent that downloads its tools.
const startTimeout = 10 * time.Minute

// sitting is one person's use of the thread's agent, for a turn or to change its
// settings. Call admit, then sit, then ready; and always leave.
type sitting struct {
	*thread
	person sessions.Person
	// record is the thread as the sitting found it. Session and settings start as
	// its own, and are stored again with the result.
	record   *sessions.Thread
	session  sessions.Session
	settings sessions.Settings
	log      *slog.Logger
	draft    *draft
	remarks  []string

	repo   Repo
	rights access.Rights
	seat   *agents.Seat
	// ceiling, if set, is the loosest mode that it may run in, and aside the commit that
	// it runs on in place of the thread's files.
	ceiling agents.Mode
	aside   string
}

func newSitting(th *thread, record *sessions.Thread, q sessions.Question, feed *outbox.Feed) *sitting {
	s := &sitting{
		thread: th, person: q.Asker, record: record, session: record.Session, settings: record.Settings,
		log: th.log.With("turn", q.ID), draft: newDraft(q.ID, feed, record.Verbose),
	}
	s.settings.Options = map[string]string{}
	maps.Copy(s.settings.Options, record.Settings.Options)
	return s
}

// admit checks access again: the rules, or the person's standing, may have changed
// while the job waited.
func (s *sitting) admit(ctx context.Context) (err error) {
	if s.rights, err = s.lookUp(ctx); err != nil {
		return refusal("Nothing was run, because the asker's access could not be checked. Try again in a moment.", err)
	}
	if s.rights.Refusal != "" {
		return refusal("Nothing was run, because the asker no longer has access here.", nil)
	}
	if !s.Policy.Usable(s.record.Repo, s.record.Channel) {
		return refusal(fmt.Sprintf("The repository %s can no longer be used here. Write !new and then !repo to choose another.", s.record.Repo), nil)
	}
	s.repo = s.Repos[s.record.Repo]
	return nil
}

// lookUp returns the person's rights as they are now.
func (s *sitting) lookUp(ctx context.Context) (access.Rights, error) {
	origin := gateway.Origin{From: gateway.Person(s.person), Channel: s.record.Channel, Direct: s.record.Direct}
	standing, err := s.platform.Standing(ctx, origin)
	if err != nil {
		return access.Rights{Refusal: access.LookupFailed}, err
	}
	return s.Policy.Rights(origin, standing), nil
}

func (s *sitting) sit(ctx context.Context) (err error) {
	if err := s.takeSpare(ctx); err != nil || s.seat != nil {
		return err
	}
	s.seat, err = s.Pool.Take(ctx, s.id, func() { s.draft.setStatus("Waiting for a free agent…") })
	s.draft.setStatus("")
	return err
}

// takeSpare seats a thread that is new to its repo and has chosen no options, if a
// spare is ready in its mode and no task tightens that.
func (s *sitting) takeSpare(ctx context.Context) error {
	repo := s.record.Repo
	if s.session.ID != "" || s.ceiling != "" || len(s.settings.Options) > 0 || slices.ContainsFunc(s.record.Files, func(f sessions.Files) bool { return f.Repo == repo }) {
		return nil
	}
	seat, place := s.spares.take(ctx, s.kind(s.settings), s.id)
	if s.seat = seat; s.process() == nil {
		return nil
	}
	s.log.Info("took a spare agent", "workspace", place)
	s.session.ID, s.session.Agent = string(s.process().Session.ID()), s.repo.Agent.Name
	epoch := sessions.NewID()
	// The record comes first, so that a crash leaves no claimed workspace that it does not name.
	err := s.update(context.WithoutCancel(ctx), func(t *sessions.Thread) {
		*t.FilesOf(repo) = sessions.Files{Repo: repo, Place: string(place), Epoch: epoch}
	})
	if err != nil {
		return err
	}
	s.record, _ = s.claim.Watch()
	return s.Workspaces.SetStamp(place, epoch)
}

// kind is what this person's agent is started with, in a thread with these settings.
func (s *sitting) kind(settings sessions.Settings) spareKind {
	mode, _ := s.repo.Agent.ModeFor(s.rights.Approvable, settings)
	return spareKind{s.record.Repo, mode}
}

// leave gives the seat back. If the thread could not be written to, another replica
// may have it by now, and its agent must not go on.
func (s *sitting) leave(lost bool) {
	if p := s.process(); p != nil && lost {
		p.Kill()
	}
	if s.seat != nil {
		s.stepBack()
		s.seat.Release()
	}
}

func (s *sitting) process() *agents.Process {
	if s.seat == nil {
		return nil
	}
	return s.seat.Process
}

// ready leaves the seat with a process that has the thread's session open, in this
// person's mode.
func (s *sitting) ready(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	mode := s.kind(s.settings).mode
	if s.ceiling != "" && s.repo.Agent.Looser(mode, s.ceiling) {
		mode = s.ceiling
	}
	if p := s.process(); p != nil && !s.fits(p, mode) {
		s.seat.Vacate()
	}
	if s.process() == nil {
		err = s.start(ctx, mode, s.session.Agent == s.repo.Agent.Name)
		if s.process() != nil && s.session.ID != "" && errors.Is(err, acp.ErrDisconnected) {
			s.log.Warn("the agent died on its old session, so it gets a new one", "error", err)
			s.seat.Vacate()
			err = s.start(ctx, mode, false)
		}
	}
	if err == nil {
		err = s.process().Enforce(ctx)
	}
	if err != nil {
		s.seat.Vacate() // whatever state it is in, the next sitting starts afresh
		return err
	}
	s.spares.want(s.kind(sessions.Settings{}))
	s.repo.Agent.LearnSecrets()
	s.draft.begin(s.process(), s.chatScrubber())
	return nil
}

// fits reports whether an idle process is still the right one for the thread.
func (s *sitting) fits(p *agents.Process, mode agents.Mode) bool {
	return p.Alive() && p.Agent == s.repo.Agent && string(p.Session.ID()) == s.session.ID &&
		(p.Mode == mode || p.Workspace.ReadOnly) && s.isCurrent(s.record, s.record.Repo)
}

func (s *sitting) start(ctx context.Context, mode agents.Mode, reopen bool) error {
	done := s.draft.ifSlow("Getting the repository ready…")
	ws, remarks, err := s.checkout(ctx)
	done()
	if err != nil {
		return err
	}
	if s.remark(remarks...); ws.ReadOnly {
		mode = agents.ReadOnly
	}
	defer s.draft.ifSlow("Starting the agent…")()
	p, err := s.repo.Agent.Start(ctx, ws, mode, s.thread.log)
	if err != nil {
		return err
	}
	s.seat.Process = p
	known := acp.SessionID(s.session.ID)
	if !reopen {
		known = ""
	}
	dropped, err := p.Open(ctx, known, s.settings.Options)
	if err != nil {
		return err
	}
	s.drop(dropped)
	if p.Session.ID() != known {
		lost := s.session.ID != "" && s.record.Turns > s.session.Since
		s.session = sessions.Session{ID: string(p.Session.ID()), Agent: p.Agent.Name, Since: s.session.Since, Refill: lost || s.session.Refill}
		if lost {
			s.remark("The agent's earlier session could not be reopened, so a new one is given this thread's history.")
		}
	} else if p.Agent.CostSurvives {
		p.Spent = s.session.Spent
	}
	return nil
}

// drop forgets the thread's choices that the agent has refused.
func (s *sitting) drop(options []string) {
	for _, option := range options {
		s.remark(fmt.Sprintf("⚠️ The agent no longer takes “%s” for %s, so that is back at its default.", s.settings.Options[option], option))
		delete(s.settings.Options, option)
	}
}

// track keeps, as the thread's own, the settings that have changed since before.
// The mode is not among them: it is never the agent's to choose.
func (s *sitting) track(before []acp.Option) {
	p := s.process()
	now := p.Session.Options()
	for _, was := range before {
		i := slices.IndexFunc(now, func(o acp.Option) bool { return o.ID == was.ID })
		if i < 0 {
			delete(s.settings.Options, was.ID)
		} else if now[i].Current != was.Current && !p.Agent.GuardsOption(was) {
			s.settings.Options[was.ID] = now[i].Current
		}
	}
}

// remark tells the thread something about how the result was reached.
func (s *sitting) remark(texts ...string) {
	for _, text := range texts {
		if !slices.Contains(s.remarks, text) {
			s.remarks = append(s.remarks, text)
		}
	}
}

// chatScrubber also writes paths in the checkout as the repository has them.
func (s *sitting) chatScrubber() *secret.Scrubber {
	if s.process() == nil {
		return s.Scrubber
	}
	ws := s.process().Workspace
	return s.Scrubber.With(map[string]string{ws.Checkout + "/": "", ws.Checkout: ".", ws.Home: "~", ws.Root: ".."})
}
