package acp

import "time"

// signal wakes one goroutine. A raise is remembered until the next wait, which may therefore wake for nothing.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait reports false if quit was closed instead.
func (s signal) wait(quit <-chan struct{}) bool {
	select {
	case <-s:
		return true
	case <-quit:
		return false
	}
}

func closedWithin(ch <-chan struct{}, limit time.Duration) bool {
	select {
	case <-ch:
		return true
	case <-time.After(limit):
		return false
	}
}
