package gateway

import (
	"math"
	"sync"
	"time"
)

// Never is how long a platform has been offline if it has yet to connect.
const Never time.Duration = math.MaxInt64

// Presence tracks whether an adapter's socket is live. The zero value has never been.
type Presence struct {
	mu   sync.Mutex // guards all below
	live bool
	lost time.Time
}

// Set notes the socket's state. Failing again does not restart an outage's clock.
func (p *Presence) Set(live bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live && !live {
		p.lost = time.Now()
	}
	p.live = live
}

// Offline is [Platform.Offline].
func (p *Presence) Offline() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.live:
		return 0
	case p.lost.IsZero():
		return Never
	default:
		return max(time.Since(p.lost), 1)
	}
}
