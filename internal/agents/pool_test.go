package agents

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"chatbot/internal/ids"
)

func TestSeatsGoInOrderOfArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(2, time.Minute)
		seated, held := make(chan *Seat, 9), make(chan ids.Thread, 9)
		take := func(ctx context.Context, thread ids.Thread) {
			go func() {
				if seat, err := pool.Take(ctx, thread, func() { held <- thread }); err == nil {
					seated <- seat
				} else if !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			}()
			synctest.Wait()
		}
		impatient, giveUp := context.WithCancel(t.Context())
		take(t.Context(), "1")
		take(t.Context(), "2")
		take(t.Context(), "3")
		take(impatient, "4")
		take(t.Context(), "5")
		if len(seated) != 2 || len(held) != 3 {
			t.Errorf("%d are seated, and %d were told to wait", len(seated), len(held))
		}
		giveUp()
		synctest.Wait()

		var order []ids.Thread
		for len(seated) > 0 {
			seat := <-seated
			order = append(order, seat.thread)
			seat.Release()
			synctest.Wait()
		}
		if !slices.Equal(order, []ids.Thread{"1", "2", "3", "5"}) {
			t.Errorf("order = %v", order)
		}
	})
}

func TestAReservationGivesWayAndIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, asked := NewPool(1, time.Hour), make(chan bool, 1)
		room := pool.Reserve(func() { asked <- true })
		if pool.Reserve(nil) != nil {
			t.Error("a full pool had room to reserve")
		}
		seated := make(chan *Seat, 1)
		go func() {
			seat, _ := pool.Take(t.Context(), "1", func() { t.Error("a thread was told to wait for a spare") })
			seated <- seat
		}()
		synctest.Wait()
		if len(asked) != 1 || len(seated) != 0 {
			t.Errorf("asked to give way %d times, and %d seated before it had", len(asked), len(seated))
		}
		if room.Assign("2", nil) != nil {
			t.Error("the room went to two threads")
		}
		room.Release()
		(<-seated).Release()

		if pool.Reserve(nil).Assign("3", nil) == nil || pool.Reserve(nil) != nil {
			t.Error("a reservation did not become a seat that fills the pool")
		}
	})
}
