package slack

import (
	"cmp"
	"time"

	"golang.org/x/time/rate"
)

// Hurry shortens the waits of the next Run. A zero leaves one as it is.
func (p *Platform) Hurry(silence, backoff, token time.Duration) {
	p.patience = patience{cmp.Or(silence, p.patience.silence), cmp.Or(backoff, p.patience.backoff), cmp.Or(token, p.patience.token)}
	p.web.connects.SetLimit(rate.Every(10 * time.Millisecond))
}
