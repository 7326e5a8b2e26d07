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

func TestSeatsGoInOrderButPastAPersonAtTheirLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(2, 1, time.Minute)
		seated, holds := make(chan *Seat, 9), make(chan Hold, 9)
		take := func(ctx context.Context, thread ids.Thread, user ids.User) {
			go func() {
				if seat, err := pool.Take(ctx, thread, user, func(h Hold) { holds <- h }); err == nil {
					seated <- seat
				} else if !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			}()
			synctest.Wait()
		}
		impatient, giveUp := context.WithCancel(t.Context())
		take(t.Context(), "1", "ada")
		take(t.Context(), "2", "ada")
		take(t.Context(), "3", "bob")
		take(impatient, "4", "cy")
		take(t.Context(), "5", "dee")
		if got := []Hold{<-holds, <-holds, <-holds}; !slices.Equal(got, []Hold{UserBusy, AllBusy, AllBusy}) || len(seated) != 2 {
			t.Errorf("%d are seated, and the others were told %v", len(seated), got)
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
		if !slices.Equal(order, []ids.Thread{"1", "3", "2", "5"}) {
			t.Errorf("order = %v", order)
		}
	})
}
