package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	lull = 2 * time.Second
	// quietBytes is more than a gateway with no work allocates in a lull, and
	// burstBytes as much as makes it worth collecting.
	quietBytes = 128 << 10
	burstBytes = 4 << 20
)

// trimMemory hands back what a burst of work left behind, once that is over. The
// runtime collects only as it allocates, so a quiet gateway would keep it for minutes.
func trimMemory(ctx context.Context) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atTrim, before uint64
	for {
		select {
		case <-time.After(lull):
		case <-ctx.Done():
			return
		}
		metrics.Read(sample)
		now := sample[0].Value.Uint64()
		if now-before < quietBytes && now-atTrim > burstBytes {
			debug.FreeOSMemory() // what a sync.Pool holds outlasts one collection
			debug.FreeOSMemory()
			atTrim = now
		}
		before = now
	}
}
