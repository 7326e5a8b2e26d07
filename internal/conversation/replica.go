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
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"chatbot/gateway"
	"chatbot/internal/access"
	"chatbot/internal/agents"
	"chatbot/internal/budget"
	"chatbot/internal/github"
	"chatbot/internal/ids"
	"chatbot/internal/outbox"
	"chatbot/internal/secret"
	"chatbot/internal/tasks"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

const (
	// sweepEvery bounds the harm of a lost wake-up or a dead replica.
	sweepEvery = 2 * time.Second
	// windDown is how long turns that outlast a drain get to end, and to say so.
	windDown = 10 * time.Second
)

// Repo is what a thread's repository decides about its turns.
type Repo struct {
	Agent        *agents.Agent
	Instructions string
	// GitHub is nil for a repository that is not there.
	GitHub *github.Client
}

// Timeouts bound a turn.
type Timeouts struct {
	Turn, Silence, Approval, Proposal time.Duration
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
	Tasks      tasks.Set
	Workspaces *workspace.Manager
	// StateDir is where the workspaces are.
	StateDir string
	Pool     *agents.Pool
	// SpareAgents has agents started ahead of the threads that will need them.
	SpareAgents bool
	Timeouts    Timeouts
	// MaxTurnsPerUser counts on all replicas together.
	MaxTurnsPerUser int
	// Shared is set if other replicas may use the store, and need checkpoints.
	Shared bool
	// Scrubber masks secrets. HostPaths are left out of errors as well.
	Scrubber  *secret.Scrubber
	HostPaths map[string]string
	// Attended is set when the operator is the one reading, and wants causes in full.
	Attended bool
	Log      *slog.Logger
	// Stopwatch may be nil.
	Stopwatch *outbox.Stopwatch

	latest atomic.Pointer[sessions.Lease]
}

// Leased reports whether the store has lately taken this replica's writes, so that turns can run.
func (r *Replica) Leased() bool {
	lease := r.latest.Load()
	return lease != nil && lease.Check() == nil
}

// Run serves threads until quit ends. From then on it takes no new turn, and lets
// the running ones finish until overdue ends too, when they are shown as
// interrupted. It returns once their agents are gone.
func (r *Replica) Run(quit, overdue context.Context) {
	for quit.Err() == nil {
		lease, err := r.Store.Lease(quit, r.ID)
		if err == nil {
			r.latest.Store(lease)
			err = (&tenure{Replica: r, lease: lease, quit: quit, overdue: overdue, wakes: map[ids.Thread]chan struct{}{}}).run()
		}
		if err != nil && quit.Err() == nil {
			r.Log.Error("lost touch with the store; turns wait until it is back", "error", err)
			select {
			case <-time.After(time.Second):
			case <-quit.Done():
			}
		}
	}
}

// tenure is a replica's work under one lease.
type tenure struct {
	*Replica
	lease         *sessions.Lease
	quit, overdue context.Context
	threads       sync.WaitGroup
	owned         atomic.Int64
	slots         slots
	spares        *spares

	mu     sync.Mutex // guards all below
	wakes  map[ids.Thread]chan struct{}
	closed bool // no more threads are taken
}

func (t *tenure) run() error {
	alive, end := context.WithCancel(context.WithoutCancel(t.quit))
	defer end()
	background, held := errgroup.WithContext(alive)
	t.spares = newSpares(held, t.Replica)
	background.Go(func() error { return t.lease.Keep(held) })
	background.Go(func() error { return t.Store.Wakeups(held, func(id ids.Thread) { t.wake(held, id) }) })
	background.Go(func() error { return t.sweep(held) })
	background.Go(func() error {
		select {
		case <-t.overdue.Done():
			time.AfterFunc(windDown, end)
		case <-held.Done():
		}
		return nil
	})

	select {
	case <-t.quit.Done():
		t.Log.Info("draining", "threads", t.owned.Load())
		if err := t.lease.Leave(held); err != nil {
			t.Log.Warn("cannot tell other replicas to take over", "error", err)
		}
	case <-held.Done():
	}
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.threads.Wait()
	t.spares.close()
	t.Pool.Drain()
	end()
	if err := background.Wait(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.quit), time.Second)
	defer cancel()
	return t.lease.Release(ctx)
}

// reluctance spreads new threads: the busier a replica, the later it reaches for
// one, and a full one only takes what nobody else has.
func (t *tenure) reluctance() time.Duration {
	if !t.Shared {
		return 0
	}
	owned := t.owned.Load()
	if owned >= int64(t.Pool.Size()) {
		return 500*time.Millisecond + time.Duration(owned)*time.Millisecond
	}
	return time.Duration(owned)*3*time.Millisecond + rand.N(3*time.Millisecond)
}

// sweep wakes every thread that has work and expires proposals, now and then, until ctx ends.
func (t *tenure) sweep(ctx context.Context) error {
	proposals := sessions.Expirer{Store: t.Store}
	for {
		working, err := t.Store.Working(ctx)
		for _, id := range working {
			t.wake(ctx, id)
		}
		if err == nil {
			err = proposals.Sweep(ctx)
		}
		if err != nil && ctx.Err() == nil {
			t.Log.Warn("cannot look for threads that have work", "error", err)
		}
		select {
		case <-time.After(sweepEvery):
		case <-ctx.Done():
			return nil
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
	if t.closed {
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
	if len(t.wakes[id]) > 0 && !t.closed {
		<-t.wakes[id]
		return true
	}
	delete(t.wakes, id)
	return false
}
