package monitor

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// counted is a platform whose writes are counted by their result.
type counted struct {
	gateway.Platform
	ok, limited, failed prometheus.Counter
}

func countWrites(p gateway.Platform, results *prometheus.CounterVec) gateway.Platform {
	c := counted{p, results.WithLabelValues("ok"), results.WithLabelValues("rate_limited"), results.WithLabelValues("failed")}
	if streamer, ok := p.(gateway.Streamer); ok {
		return countedStreams{c, streamer}
	}
	return c
}

func (c counted) note(err error) error {
	_, limited := errors.AsType[*gateway.RateLimitError](err)
	switch {
	case err == nil:
		c.ok.Inc()
	case limited:
		c.limited.Inc()
	case !errors.Is(err, context.Canceled):
		c.failed.Inc()
	}
	return err
}

func (c counted) Open(ctx context.Context, in ids.Channel, title string, root gateway.Post) (ids.Thread, ids.Message, error) {
	thread, id, err := c.Platform.Open(ctx, in, title, root)
	return thread, id, c.note(err)
}

func (c counted) Create(ctx context.Context, to gateway.Destination, post gateway.Post) (ids.Message, error) {
	id, err := c.Platform.Create(ctx, to, post)
	return id, c.note(err)
}

func (c counted) Upload(ctx context.Context, to gateway.Destination, file gateway.File) error {
	return c.note(c.Platform.Upload(ctx, to, file))
}

func (c counted) Edit(ctx context.Context, id ids.Message, post gateway.Post) error {
	return c.note(c.Platform.Edit(ctx, id, post))
}

func (c counted) Delete(ctx context.Context, id ids.Message) error {
	return c.note(c.Platform.Delete(ctx, id))
}

// countedStreams keeps a platform a [gateway.Streamer] while it is counted.
type countedStreams struct {
	counted
	gateway.Streamer
}

func (c countedStreams) StartStream(ctx context.Context, thread ids.Thread, reader ids.User, text string) (ids.Message, error) {
	id, err := c.Streamer.StartStream(ctx, thread, reader, text)
	return id, c.note(err)
}

func (c countedStreams) AppendStream(ctx context.Context, id ids.Message, text string) error {
	return c.note(c.Streamer.AppendStream(ctx, id, text))
}

func (c countedStreams) EndStream(ctx context.Context, id ids.Message, rest gateway.Post) error {
	return c.note(c.Streamer.EndStream(ctx, id, rest))
}
