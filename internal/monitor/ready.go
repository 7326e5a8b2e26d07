package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// reconnectGrace covers a routine reconnect, which may wait for a few seconds'
// back-off and then for its turn to start a session.
const reconnectGrace = 15 * time.Second

// readiness judges from what the replica knows already, so a probe costs no I/O.
type readiness struct {
	quit context.Context
	// leased outlasts a blip of the store's, and fails if it takes reads but no writes.
	leased    func() bool
	platforms map[ids.Platform]gateway.Platform
}

// faults lists why the gateway cannot take a question.
func (r *readiness) faults() (faults []string) {
	if r == nil {
		return []string{"starting"}
	}
	if r.quit.Err() != nil {
		return []string{"draining"}
	}
	if !r.leased() {
		faults = append(faults, "store: unreachable, or takes no writes")
	}
	for _, name := range slices.Sorted(maps.Keys(r.platforms)) {
		if r.platforms[name].Offline() > reconnectGrace {
			faults = append(faults, string(name)+": not connected")
		}
	}
	return faults
}
