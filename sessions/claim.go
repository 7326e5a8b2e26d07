package sessions

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"chatbot/internal/ids"
)

var (
	// ErrNoClaim says that a thread has no work, or that it has a live owner.
	ErrNoClaim = errors.New("the thread is not there to be taken")
	// ErrReleased says that a claim is over: the thread ran out of work, or
	// another replica took it.
	ErrReleased = errors.New("the claim on the thread is over")
)

// Claim is the ownership of one thread, for as long as it has work. Every write
// through it checks its term. It is safe for concurrent use.
type Claim struct {
	lease *Lease
	id    ids.Thread
	term  string

	writing sync.Mutex // guards record; taken before watching
	record  Record

	watching sync.Mutex // guards all below
	thread   *Thread
	changed  chan struct{}
}

// Claim takes a thread that has work, unless another replica that is alive has
// it. The caller must hold no earlier claim on it: a term of this replica's own
// is taken for that of a process which has died.
//
// For a thread that was not this replica's, it first waits for reluctance, so that
// the least reluctant replica gets it.
func (l *Lease) Claim(ctx context.Context, id ids.Thread, reluctance time.Duration) (*Claim, error) {
	c := &Claim{lease: l, id: id, term: NewID(), changed: make(chan struct{})}
	var err error
	if c.record, err = l.store.backend.Load(ctx, id); err != nil {
		return nil, err
	}
	err = c.write(ctx, func(t *Thread) error {
		if t.Owner.Term == c.term { // an earlier attempt got through after all
			return nil
		}
		if err := l.mayTake(ctx, t); err != nil {
			return err
		}
		if t.Owner.Replica != l.replica && reluctance > 0 {
			select {
			case <-time.After(reluctance):
				reluctance = 0
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		t.claim(Owner{Replica: l.replica, Term: c.term})
		t.Start()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (l *Lease) mayTake(ctx context.Context, t *Thread) error {
	if !t.HasWork() || l.leaving.Load() {
		return ErrNoClaim
	}
	if t.Owner.Replica == "" || t.Owner.Replica == l.replica {
		return nil
	}
	state, err := l.store.backend.Get(ctx, leaseKey(t.Owner.Replica))
	if state == alive || state == leaving && t.Owner.Term != "" {
		return ErrNoClaim
	}
	return err
}

// Check returns an error unless it is safe to act for the thread.
func (c *Claim) Check() error {
	if t, _ := c.Watch(); c.Over(t) {
		return ErrReleased
	}
	return c.lease.Check()
}

// Watch returns the newest record seen, which is shared and must not be changed,
// and a channel that is closed when there is a newer one.
func (c *Claim) Watch() (*Thread, <-chan struct{}) {
	c.watching.Lock()
	defer c.watching.Unlock()
	return c.thread, c.changed
}

// Await returns once the record is as wanted, or ctx has ended.
func (c *Claim) Await(ctx context.Context, wanted func(*Thread) bool) error {
	for {
		t, changed := c.Watch()
		if wanted(t) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Until returns a context that ends once the record is as wanted. The caller must
// call stop.
func (c *Claim) Until(ctx context.Context, wanted func(*Thread) bool) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		_ = c.Await(ctx, wanted)
		cancel()
	})
	return ctx, func() {
		cancel()
		watcher.Wait()
	}
}

// Over reports whether a record shows that the claim has ended.
func (c *Claim) Over(t *Thread) bool { return t.Owner.Term != c.term }

// WithFile returns a delivery together with what is stored apart from it: a notice's
// file, or a proposal's preview.
func (c *Claim) WithFile(ctx context.Context, d Delivery) (*Delivery, error) {
	if d.Proposal != nil {
		d.Proposal = new(*d.Proposal)
		return &d, c.Persist(ctx, func() (err error) {
			d.Proposal.Preview, err = c.lease.store.Preview(ctx, c.id, d.Proposal.ID)
			return err
		})
	}
	if d.Notice == nil || d.Notice.FileName == "" {
		return &d, nil
	}
	notice := *d.Notice
	d.Notice = &notice
	return &d, c.Persist(ctx, func() error {
		data, err := c.lease.store.backend.Get(ctx, fileKey(c.id, d.ID))
		notice.File = []byte(data)
		return err
	})
}

// Refresh looks for what others have written.
func (c *Claim) Refresh(ctx context.Context) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.reload(ctx)
}

// Update is [Store.Update] for the owner, and waits out a failing backend for as
// long as the lease lasts. A write whose outcome was unclear may be applied twice,
// which the owner's transitions allow for.
func (c *Claim) Update(ctx context.Context, change func(*Thread) error) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.write(ctx, func(t *Thread) error {
		if c.Over(t) {
			return ErrReleased
		}
		return change(t)
	})
}

func (c *Claim) write(ctx context.Context, change func(*Thread) error) error {
	for {
		t, w, err := c.lease.store.prepare(c.id, c.record, change)
		if err != nil {
			return err
		}
		err = c.Persist(ctx, func() error { return c.lease.store.backend.Write(ctx, w) })
		if err == nil {
			c.publish(w.Swap.Next, t)
		}
		if !errors.Is(err, ErrConflict) {
			return err
		}
		if err := c.reload(ctx); err != nil {
			return err
		}
	}
}

func (c *Claim) reload(ctx context.Context) error {
	var record Record
	err := c.Persist(ctx, func() (err error) {
		record, err = c.lease.store.backend.Load(ctx, c.id)
		return err
	})
	if err != nil || record.Version == c.record.Version {
		return err
	}
	t, err := decode(c.id, record)
	if err == nil {
		c.publish(record, t)
	}
	return err
}

// Persist repeats call until the backend gives an answer, or the lease lapses.
func (c *Claim) Persist(ctx context.Context, call func() error) error {
	pace := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if err := c.lease.Check(); err != nil {
			return struct{}{}, backoff.Permanent(err)
		}
		err := call()
		if errors.Is(err, ErrConflict) || errors.Is(err, ErrDuplicate) || errors.Is(err, ErrOverLimit) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(time.Minute))
	return backoff.LastError(err)
}

func (c *Claim) publish(record Record, t *Thread) {
	c.record = record
	c.watching.Lock()
	defer c.watching.Unlock()
	close(c.changed)
	c.thread, c.changed = t, make(chan struct{})
}
