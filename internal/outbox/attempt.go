package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"chatbot/gateway"
	"chatbot/sessions"
)

const (
	// maxDraft bounds what is stored of a running turn's text. It is more than the
	// posts of one answer can show.
	maxDraft = 128 << 10
	// After failing this long for no known reason, a final edit becomes a new post,
	// later posts stop waiting for an upload or a deletion, and a file gives way to posts.
	replaceAfter = 2 * time.Second
	stallAfter   = 10 * time.Second
	noFileAfter  = time.Minute
	// textStallAfter is how long they wait for text. When text cannot be posted, later text seldom can,
	// and letting it past would only shuffle the thread once the platform is back.
	textStallAfter = 2 * time.Minute
	// giveUpAfter is how long a delivery is retried through an outage.
	giveUpAfter = 24 * time.Hour
)

// attempt makes one call, storing before it what a crash must not lose, and after
// it what must not be done again. A failure of the platform's is not its error.
func (s *sender) attempt(ctx, current context.Context, d *sessions.Delivery, p planned) error {
	t, _ := s.Claim.Watch()
	to := gateway.Destination{
		Thread: t.ID, Title: t.Title,
		Nonce: hash(fmt.Sprint(t.ID, t.Created.UnixNano(), s.id, s.posted.Made, p.call)),
		Again: p.call == gateway.CallCreate && s.posted.Unsure || p.call == gateway.CallUpload && s.posted.Filing,
	}
	if err := s.announce(ctx, t, p); err != nil {
		return err
	}
	started := time.Now()
	replaced, err := s.call(ctx, to, p.step)
	if err != nil {
		return s.recover(ctx, current, d, p.step, err)
	}
	s.succeeded(d, started, p.text)
	if p.call == gateway.CallEdit || p.call == gateway.CallEndStream {
		return nil // repeating these is harmless: after a crash, a stream ends with no text
	}
	_, more := s.plan(d)
	return s.save(ctx, func(t *sessions.Thread) {
		if replaced.ID != "" {
			t.Discard(replaced)
		}
		if !more && !d.Growing() {
			t.Delivered(s.id, d.Revision)
		}
	})
}

func (s *sender) succeeded(d *sessions.Delivery, started time.Time, text string) {
	s.Stopwatch.shown(s.Platform.Name(), d, len(text), started)
	s.retries.Reset()
	s.called, s.shown, s.failing = started, len(text), time.Time{}
}

// announce stores the text that is about to be shown, and that a post or file may
// be about to exist. A delivery's first post needs no announcing: see sessions.Posted.
// It fails unless it is then safe to act for the thread.
func (s *sender) announce(ctx context.Context, t *sessions.Thread, p planned) error {
	draft := p.text
	if len(draft) > maxDraft {
		draft = strings.ToValidUTF8(draft[:maxDraft], "")
	}
	stored := t.Delivery(s.id)
	newText := draft != "" && stored != nil && len(stored.Answer.Text) < len(draft)
	furtherPost := p.call == gateway.CallCreate && s.posted.Made > 0
	s.posted.Filing = s.posted.Filing || p.call == gateway.CallUpload
	if !newText && !furtherPost && p.call != gateway.CallUpload && p.call != gateway.CallStartStream {
		return s.Claim.Check()
	}
	err := s.save(ctx, func(t *sessions.Thread) {
		t.Draft(s.id, draft)
		if d := t.Delivery(s.id); d != nil && furtherPost {
			d.Posted.Unsure = true
		}
	})
	return cmp.Or(err, s.Claim.Check())
}

// call takes a step and notes its effect. It returns the post that it replaced, if any.
func (s *sender) call(ctx context.Context, to gateway.Destination, st step) (replaced sessions.Post, err error) {
	posts := s.posted.Posts
	switch st.call {
	case gateway.CallCreate:
		made := sessions.Post{}
		if made.ID, err = s.Platform.Create(ctx, to, st.post); err != nil {
			return replaced, err
		}
		if !to.Again {
			made.Digest = digest(st.post)
		}
		if st.at < len(posts) {
			replaced = posts[st.at]
		}
		s.posted.Posts = append(s.posted.Posts[:st.at], made)
		s.posted.Made++
		s.posted.Unsure, s.replace = false, false
		s.stream.release()
	case gateway.CallEdit:
		posts[st.at].Digest, st.post.Streamed = "", s.posted.Apart
		if err = s.Platform.Edit(ctx, posts[st.at].ID, st.post); err == nil {
			posts[st.at].Digest = digest(st.post)
		}
	case gateway.CallDelete:
		if err = s.Platform.Delete(ctx, posts[st.at].ID); err == nil || errors.Is(err, gateway.ErrPostGone) {
			s.posted.Posts, err = posts[:st.at], nil
		}
	case gateway.CallUpload:
		err = s.Platform.Upload(ctx, to, *st.file)
		s.posted.Filed = err == nil
	default:
		err = s.stream.end(ctx, &posts[st.at], st.post)
	}
	return replaced, err
}

// recover decides what follows a failed call: a wait, another form of the same
// content, or giving up.
func (s *sender) recover(ctx, current context.Context, d *sessions.Delivery, st step, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.log.Warn("the platform did not take a post", "error", failure)
	if limit, ok := errors.AsType[*gateway.RateLimitError](failure); ok {
		return s.obey(ctx, limit, st.call)
	}
	refused := errors.Is(failure, gateway.ErrRefused)
	shutOut := errors.Is(failure, gateway.ErrThreadGone) || errors.Is(failure, gateway.ErrNotInvited)
	switch {
	case errors.Is(failure, gateway.ErrPostGone) && s.editsLast(st):
		s.replace = true
	case errors.Is(failure, gateway.ErrPostGone) && st.call == gateway.CallEdit:
		s.posted.Posts[st.at].Digest = digest(st.post) // a new one would be out of order
	case st.call == gateway.CallUpload && (refused || shutOut):
		s.posted.NoFile = true
	case refused && st.post.Body != "":
		s.posted.NoPages = true
	case refused || shutOut || time.Since(d.Created) > giveUpAfter:
		s.log.Error("gave up a post; what the agent said is in the transcript", "error", failure)
		return s.save(ctx, func(t *sessions.Thread) { t.Abandon(s.id) })
	default:
		return s.persist(ctx, current, d, st)
	}
	return nil
}

func (s *sender) obey(ctx context.Context, limit *gateway.RateLimitError, call gateway.Call) error {
	if s.Pacer.Obey(ctx, limit, s.budgets(call)) != nil {
		return sleep(ctx, limit.RetryAfter)
	}
	return nil
}

// persist follows a failure whose cause and effect are both unknown.
func (s *sender) persist(ctx, current context.Context, d *sessions.Delivery, st step) error {
	if s.failing.IsZero() {
		s.failing = time.Now()
	}
	lasted := time.Since(s.failing)
	s.posted.Unsure = s.posted.Unsure || st.call == gateway.CallCreate
	s.replace = s.replace || s.editsLast(st) && !d.Growing() && lasted > replaceAfter
	s.posted.NoFile = s.posted.NoFile || st.call == gateway.CallUpload && lasted > noFileAfter
	patience := textStallAfter
	if st.call == gateway.CallUpload || st.call == gateway.CallDelete {
		patience = stallAfter
	}
	if lasted > patience && !s.posted.Stalled {
		s.posted.Stalled = true
		if err := s.save(ctx, func(*sessions.Thread) {}); err != nil {
			return err
		}
	}
	return sleep(current, s.retries.NextBackOff())
}
