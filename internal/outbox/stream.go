package outbox

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
	"chatbot/internal/markdown"
	"chatbot/sessions"
)

const (
	// appendGap is the least time between two appends to one stream.
	appendGap = 350 * time.Millisecond
	// lull is how long the text stands still before its end counts as firm. The last
	// word before a tool call has nothing after it.
	lull = time.Second
)

// stream is a way to deliver an answer: each page is a post that is appended to.
//
// What it has appended is always a whole page as rendered, less a closing fence, so
// it is as harmless as any post. When anything goes wrong it simply stops. The page
// is then a post that shows nothing known, which the sender ends and edits.
type stream struct {
	sender   *sender
	platform gateway.Streamer // nil if it has no streams
	book     book
	// firm is how much of the text may be appended.
	firm int
	// sent is all that the live stream shows, or "" if that is not known.
	sent string
	// leave, if set, gives up its place among the live streams.
	leave func()
}

func newStream(s *sender) stream {
	platform, _ := s.Platform.(gateway.Streamer)
	return stream{sender: s, platform: platform, book: book{dialect: s.limits.Dialect}}
}

// run streams the first page, and if it could, each later page that it can.
func (st *stream) run(ctx, current context.Context, d *sessions.Delivery) error {
	s := st.sender
	if st.platform == nil || !s.movable() {
		return nil
	}
	for at := 0; ; {
		if err := st.start(ctx, current, d, at); err != nil {
			return err
		}
		if err := st.follow(ctx, current, d, at); err != nil {
			return err
		}
		tried := at
		err := s.show(ctx, current, d, func(p planned) bool {
			at = p.at
			return !s.posted.Apart || p.call == gateway.CallCreate && p.last && at > tried && at == len(s.posted.Posts) && !s.posted.Unsure
		})
		if err != nil || !s.posted.Apart {
			return err
		}
	}
}

// page returns what may be appended of a page, and the text that it shows. It
// reports false once there is a later page, or the rest is for a file.
func (st *stream) page(d *sessions.Delivery, at int) (body, text string, last bool) {
	s := st.sender
	progress, _ := s.Feed.watch(d.Follows())
	st.firm = max(st.firm, len(markdown.Firm(progress.Text)))
	text = progress.Text[:min(st.firm, len(progress.Text))] // the feed may have gone on to the next turn
	pages, more := st.book.pages(text, nil, false, s.limits.MaxPosts)
	if at < len(pages) {
		body = markdown.Unclosed(pages[at].Text)
	}
	return body, text, len(pages) <= at+1 && !more && !s.posted.NoPages
}

// start starts a page's stream, if that needs no wait for a budget.
func (st *stream) start(ctx, current context.Context, d *sessions.Delivery, at int) error {
	s := st.sender
	if err := s.awaitPlace(current); err != nil {
		return err
	}
	t, _ := s.Claim.Watch()
	body, text, last := st.page(d, at)
	if t.Turn == nil || t.Turn.Sent.IsZero() || asking(t) || body == "" || !last || !st.platform.MayStream(current, t.ID, t.Turn.Asker.ID) {
		return nil
	}
	var room bool
	st.leave, room = s.Pacer.hold(s.budgets(gateway.CallEndStream)[0], s.limits.Streams.Max)
	if !room || !s.Pacer.try(current, patient, s.budgets(gateway.CallStartStream)) {
		st.release()
		return nil
	}
	s.posted.Starting = t.Turn.Sent
	if err := s.announce(ctx, t, planned{call: gateway.CallStartStream, text: text}); err != nil {
		return err
	}
	started := time.Now()
	id, err := st.platform.StartStream(ctx, t.ID, t.Turn.Asker.ID, body)
	limit, limited := errors.AsType[*gateway.RateLimitError](err)
	switch {
	case err == nil:
		st.sent = body
		s.succeeded(d, started, text)
	case limited:
		if err := s.obey(ctx, limit, gateway.CallStartStream); err != nil {
			return err
		}
	case !errors.Is(err, gateway.ErrNoStreams):
		s.log.Warn("the platform may not have started a stream", "error", err)
		return nil // the sender has it found
	}
	return st.adopt(ctx, id)
}

// find settles whether a start had any effect, or else waits to try again.
func (st *stream) find(ctx, current context.Context, d *sessions.Delivery) error {
	s := st.sender
	t, _ := s.Claim.Watch()
	id, err := st.platform.FindStream(ctx, t.ID, s.posted.Starting)
	if limit, ok := errors.AsType[*gateway.RateLimitError](err); ok {
		return sleep(current, limit.RetryAfter)
	} else if err != nil {
		return s.recover(ctx, current, d, step{call: gateway.CallStartStream}, err)
	}
	return st.adopt(ctx, id)
}

// adopt records the stream that a start made, or that it made none.
func (st *stream) adopt(ctx context.Context, id ids.Message) error {
	s := st.sender
	known := slices.ContainsFunc(s.posted.Posts, func(p sessions.Post) bool { return p.ID == id })
	if s.posted.Starting = (time.Time{}); id == "" || known {
		st.release()
	} else {
		s.goApart()
		s.posted.Posts = append(s.posted.Posts, sessions.Post{ID: id, Live: true})
		s.posted.Made, s.posted.Unsure = s.posted.Made+1, false
	}
	return s.save(ctx, func(*sessions.Thread) {})
}

// follow appends to a page for as long as it can. A stream would not outlive the
// wait for an approval, so that ends it too.
func (st *stream) follow(ctx, current context.Context, d *sessions.Delivery, at int) error {
	s := st.sender
	life, cancel := context.WithTimeout(current, s.limits.Streams.Life)
	defer cancel()
	life, stop := s.Claim.Until(life, asking)
	defer stop()
	for st.sent != "" && st.await(life, d, at) {
		if err := st.append(ctx, d, at); err != nil {
			return err
		}
	}
	return current.Err()
}

// await waits for something to append, and for the budget. It reports false once
// the stream can go no further.
func (st *stream) await(life context.Context, d *sessions.Delivery, at int) bool {
	s := st.sender
	var still <-chan time.Time
	for seen := 0; ; {
		progress, moved := s.Feed.watch(d.Follows())
		if len(progress.Text) > seen {
			seen, still = len(progress.Text), time.After(lull)
		}
		if piece, _, more := st.piece(d, at); !more {
			return false
		} else if piece != "" {
			break
		}
		select {
		case <-moved:
		case <-still:
			st.firm = max(st.firm, seen)
		case <-life.Done():
			return false
		}
	}
	budgets := s.budgets(gateway.CallAppendStream)
	leave, err := s.Pacer.share(life, budgets, s.called, appendGap)
	defer leave()
	return err == nil && s.Pacer.spend(life, patient, budgets) == nil
}

// piece returns what is to be appended, and the text that then shows. It reports
// false once the stream can go no further.
func (st *stream) piece(d *sessions.Delivery, at int) (piece, text string, more bool) {
	body, text, last := st.page(d, at)
	if piece, ok := strings.CutPrefix(body, st.sent); ok && last {
		return piece, text, true
	}
	// A line that might become a table is held back, so a page can shrink for a while.
	return "", text, last && strings.HasPrefix(st.sent, body)
}

func (st *stream) append(ctx context.Context, d *sessions.Delivery, at int) error {
	s := st.sender
	piece, text, _ := st.piece(d, at)
	if piece == "" {
		return nil
	}
	t, _ := s.Claim.Watch()
	if err := s.announce(ctx, t, planned{call: gateway.CallAppendStream, text: text}); err != nil {
		return err
	}
	started := time.Now()
	err := st.platform.AppendStream(ctx, s.posted.Posts[at].ID, piece)
	if limit, ok := errors.AsType[*gateway.RateLimitError](err); ok {
		if limit.RetryAfter > instalmentGap { // an edit will be sooner
			st.sent = ""
		}
		return s.obey(ctx, limit, gateway.CallAppendStream)
	} else if err != nil {
		s.log.Warn("a stream goes on as an edited post", "error", err)
		if st.sent = ""; errors.Is(err, gateway.ErrStreamEnded) {
			s.posted.Posts[at].Live = false
			st.release()
		}
		return nil
	}
	st.sent += piece
	s.succeeded(d, started, text)
	return nil
}

// end ends a live stream. If it shows the start of the post that is wanted, it
// gets the rest in the same call; if not, it is left to be edited.
func (st *stream) end(ctx context.Context, post *sessions.Post, want gateway.Post) error {
	var rest gateway.Post
	body, exact := strings.CutPrefix(want.Body, st.sent)
	if exact = exact && st.sent != ""; exact {
		rest = want
		rest.Body = body
	}
	err := st.platform.EndStream(ctx, post.ID, rest)
	if _, limited := errors.AsType[*gateway.RateLimitError](err); !limited {
		st.sent = ""
	}
	switch {
	case err == nil && exact:
		post.Digest = digest(want)
	case exact && errors.Is(err, gateway.ErrRefused):
		return nil // it is ended again, with nothing added
	case err != nil && !errors.Is(err, gateway.ErrStreamEnded) && !errors.Is(err, gateway.ErrPostGone):
		return err
	}
	post.Live = false
	st.release()
	return nil
}

func (st *stream) release() {
	if st.leave != nil {
		st.leave()
	}
	st.sent, st.leave = "", nil
}

// asking reports whether the thread waits for an approval.
func asking(t *sessions.Thread) bool {
	return slices.ContainsFunc(t.Outbox, func(d sessions.Delivery) bool { return d.Approval != nil && d.Approval.Verdict == nil })
}
