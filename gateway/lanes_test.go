package gateway

import (
	"slices"
	"testing"
	"testing/synctest"
)

func TestLanesKeepOrderWithinAKeyOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lanes := NewLanes(4)
		release := make(chan struct{})
		var order []int
		lanes.Go("slow", func() { <-release })
		lanes.Go("slow", func() { order = append(order, 2) })
		lanes.Go("slow", func() { order = append(order, 3) })
		lanes.Go("other", func() { order = append(order, 1) })
		synctest.Wait()

		if !lanes.Go("slow", func() { order = append(order, 4) }) {
			t.Error("a finished job still takes up room")
		}
		if lanes.Go("third", func() {}) {
			t.Error("full lanes took a job")
		}
		close(release)
		lanes.Wait()
		if want := []int{1, 2, 3, 4}; !slices.Equal(order, want) {
			t.Errorf("jobs ran in order %v, want %v", order, want)
		}
	})
}
