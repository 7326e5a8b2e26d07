package outbox

import (
	"context"
	"errors"
	"time"

	"chatbot/internal/view"
	"chatbot/sessions"
)

const (
	// maxMoved is the most text that leaves an answer's first post when the answer goes
	// apart. It shows twice until that post has its next edit.
	maxMoved = 1500
	// glance is how long the first words wait to see whether they are the last.
	glance = 2 * time.Millisecond
)

// grow shows a running turn's answer, in the fastest way that is to be had. Each way
// returns when it can do no more, and leaves the text to the next.
func (s *sender) grow(ctx, current context.Context, d *sessions.Delivery) error {
	ways := []func(ctx, current context.Context, d *sessions.Delivery) error{s.open, s.stream.run, instalments{s}.run}
	for _, way := range ways {
		if err := way(ctx, current, d); err != nil {
			return err
		}
	}
	return s.show(ctx, current, d, never)
}

// open shows an answer in an edited post until its text flows. The post waits a
// moment, so that quick first words need no edit, and nor does an answer that
// comes all at once.
func (s *sender) open(ctx, current context.Context, d *sessions.Delivery) error {
	s.Feed.await(current, d.Follows(), s.limits.Hold, func(p view.Progress) bool { return spoken(p) || p.Status != "" })
	if s.Feed.await(current, d.Follows(), glance, func(p view.Progress) bool { return p.Ended }) && sleep(current, s.limits.Hold) != nil {
		return current.Err()
	}
	flowing, stop := s.Feed.until(current, d.Follows(), func(view.Progress) bool { return s.Feed.flows(d.Follows()) })
	defer stop()
	return s.showWhile(ctx, current, flowing, d, never)
}

// showWhile is show, for which the end of while is no error.
func (s *sender) showWhile(ctx, current, while context.Context, d *sessions.Delivery, enough func(planned) bool) error {
	if err := s.show(ctx, while, d, enough); while.Err() == nil || !errors.Is(err, while.Err()) {
		return err
	}
	return current.Err()
}

// movable reports whether the answer may go apart: its text starts again in a new
// post, and the post that it has now keeps the progress and the Stop button.
func (s *sender) movable() bool {
	p := s.posted
	return !p.Apart && !p.Unsure && !p.NoPages && len(p.Posts) <= 1 && s.shown <= maxMoved
}

func (s *sender) goApart() {
	if !s.posted.Apart {
		s.posted.Apart, s.posted.Posts, s.replace = true, nil, false
	}
}
