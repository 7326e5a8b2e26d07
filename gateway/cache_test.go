package gateway

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestCacheIsBoundedInNumberAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewCache[int, int](3, time.Minute)
		for i := range 10 {
			cache.Put(i, i)
		}
		if got, ok := cache.Get(9); !ok || got != 9 || len(cache.entries) != 3 {
			t.Errorf("newest value = %d, %t among %d; want 9 among 3", got, ok, len(cache.entries))
		}
		time.Sleep(time.Minute)
		if _, ok := cache.Get(9); ok {
			t.Error("a value outlived its time")
		}
	})
}

func TestCacheKeepsNoFailure(t *testing.T) {
	cache := NewCache[string, int](3, time.Minute)
	if _, err := cache.Load("k", func() (int, error) { return 0, errors.New("down") }); err == nil {
		t.Fatal("the failure was swallowed")
	}
	for _, fetched := range []int{1, 2} {
		if got, _ := cache.Load("k", func() (int, error) { return fetched, nil }); got != 1 {
			t.Errorf("Load = %d, want the first good value", got)
		}
	}
}
