// Package conversation runs threads: it takes those that have work, answers
// their questions with an agent, and has the outbox post the results. It is the
// one place where gateway, acp and sessions meet.
//
// Nothing calls into a running thread. Questions, stops and clicks are written to
// its record, by whichever replica heard them, and its owner reacts to the record.
package conversation

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/agents"
	"chatbot/internal/budget"
	"chatbot/internal/ids"
	"chatbot/internal/outbox"
	"chatbot/internal/secret"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

const (
	// sweepEvery bounds the harm of a lost wake-up or a dead replica.
	sweepEvery = 2 * time.Second
	// windDown is how long turns get, at shutdown, to end and say so.
	windDown = 10 * time.Second
)

// Repo is what a thread's repository decides about its turns.
type Repo struct {
	Agent        *agents.Agent
	Instructions string
}

// Timeouts bound a turn.
type Timeouts struct {
	Turn, Silence, Approval time.Duration
}

// Replica is one running gateway's share of the threads.
type Replica struct {
	ID         sessions.ReplicaID
	Store      *sessions.Store
	Platforms  map[ids.Platform]gateway.Platform
	Pacer      *outbox.Pacer
	Policy     *access.Policy
	Caps       budget.Caps
	Repos      map[string]Repo
	Workspaces *workspace.Manager
	Pool       *agents.Pool
	Timeouts   Timeouts
	// Scrubber masks secrets. HostPaths are left out of errors as well.
	Scrubber  *secret.Scrubber
	HostPaths map[string]string
	// Attended is set when the operator is the one reading, and wants causes in full.
	Attended bool
	Log      *slog.Logger
}

// Run serves threads until ctx ends. Turns that are running then are shown as
// interrupted, and it returns when their agents are gone.
func (r *Replica) Run(ctx context.Context) {
	for ctx.Err() == nil {
		lease, err := r.Store.Lease(ctx, r.ID)
		if err == nil {
			err = (&tenure{Replica: r, lease: lease, quit: ctx, wakes: map[ids.Thread]chan struct{}{}}).run()
		}
		if err != nil && ctx.Err() == nil {
			r.Log.Error("lost touch with the store; turns wait until it is back", "error", err)
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
	}
}

// tenure is a replica's work under one lease.
type tenure struct {
	*Replica
	lease *sessions.Lease
	// quit ends at shutdown, when the lease still holds and posts can still be made.
	quit    context.Context
	threads sync.WaitGroup

	mu    sync.Mutex // guards wakes
	wakes map[ids.Thread]chan struct{}
}

func (t *tenure) run() error {
	alive, end := context.WithCancel(context.WithoutCancel(t.quit))
	defer end()
	keeper, held := errgroup.WithContext(alive)
	keeper.Go(func() error { return t.lease.Keep(held) })

	listening, stop := context.WithCancel(held)
	defer stop()
	defer context.AfterFunc(t.quit, stop)()
	var listener sync.WaitGroup
	listener.Go(func() {
		if err := t.Store.Wakeups(listening, func(id ids.Thread) { t.wake(held, id) }); err != nil {
			t.Log.Warn("wake-ups have stopped; sweeps go on", "error", err)
		}
	})
	t.sweep(listening, held)
	listener.Wait()

	defer time.AfterFunc(windDown, end).Stop()
	t.threads.Wait()
	t.Pool.Drain()
	end()
	if err := keeper.Wait(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.quit), time.Second)
	defer cancel()
	return t.lease.Release(ctx)
}

// sweep wakes every thread that has work, now and then, until ctx ends.
func (t *tenure) sweep(ctx, held context.Context) {
	for {
		working, err := t.Store.Working(ctx)
		if err != nil && ctx.Err() == nil {
			t.Log.Warn("cannot list the threads that have work", "error", err)
		}
		for _, id := range working {
			t.wake(held, id)
		}
		select {
		case <-time.After(sweepEvery):
		case <-ctx.Done():
			return
		}
	}
}

// wake has a thread's record read again, by the one goroutine that attends to it.
func (t *tenure) wake(ctx context.Context, id ids.Thread) {
	if t.Platforms[ids.PlatformOf(id)] == nil {
		return // another replica may have that platform's tokens
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if woken := t.wakes[id]; woken != nil {
		select {
		case woken <- struct{}{}:
		default:
		}
		return
	}
	woken := make(chan struct{}, 1)
	t.wakes[id] = woken
	t.threads.Go(func() {
		for again := true; again; again = t.wokenAgain(id) {
			err := t.own(ctx, id, woken)
			if err != nil && !errors.Is(err, sessions.ErrNoClaim) && ctx.Err() == nil {
				t.Log.Error("let go of a thread; the next sweep takes it up again", "thread", id, "error", err)
			}
		}
	})
}

// wokenAgain reports whether a wake-up came too late for the last claim. If none
// did, the next one starts a new goroutine.
func (t *tenure) wokenAgain(id ids.Thread) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.wakes[id]) > 0 && t.quit.Err() == nil {
		<-t.wakes[id]
		return true
	}
	delete(t.wakes, id)
	return false
}
