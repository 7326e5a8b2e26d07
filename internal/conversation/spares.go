package conversation

import (
	"context"
	"errors"
	"sync"
	"time"

	"chatbot/internal/agents"
	"chatbot/internal/ids"
	"chatbot/sessions"
)

const (
	// spareDelay leaves the machine to a turn's first words before a spare is made.
	spareDelay = 200 * time.Millisecond
	// spareCheck is how often a spare is compared with its repo. That also keeps the
	// mirror fresh, so that its taker seldom waits for git.
	spareCheck = 2 * time.Second
)

var errNoRoom = errors.New("the threads need the room")

// spares keeps a workspace, an agent and a session ready for the next new thread,
// in each repo and mode that has been used lately. A spare has been told nothing,
// and goes to one thread for good.
type spares struct {
	*Replica
	keepers sync.WaitGroup
	closing context.Context
	cancel  context.CancelFunc

	mu     sync.Mutex                // guards all below
	wanted map[spareKind]*time.Timer // each ends its keeper
	ready  map[spareKind]*spare
}

// spareKind is all that a process is started with, and cannot change later.
type spareKind struct {
	repo string
	mode agents.Mode
}

type spare struct {
	place   ids.Thread
	room    *agents.Reservation
	process *agents.Process
	taken   chan struct{}
}

func newSpares(ctx context.Context, r *Replica) *spares {
	s := &spares{Replica: r, wanted: map[spareKind]*time.Timer{}, ready: map[spareKind]*spare{}}
	s.closing, s.cancel = context.WithCancel(ctx)
	return s
}

// close returns once the spares are gone. No more may be wanted.
func (s *spares) close() {
	s.cancel()
	s.keepers.Wait()
}

// want has a spare of this kind kept, for as long as an idle agent is.
func (s *spares) want(kind spareKind) {
	if !s.SpareAgents {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if expiry := s.wanted[kind]; expiry != nil {
		expiry.Reset(s.Pool.IdleFor())
		return
	}
	ctx, expire := context.WithCancel(s.closing)
	s.wanted[kind] = time.AfterFunc(s.Pool.IdleFor(), expire)
	s.keepers.Go(func() {
		defer expire()
		if err := s.keep(ctx, kind); err != nil && ctx.Err() == nil && !errors.Is(err, errNoRoom) {
			s.Log.Warn("cannot keep a spare agent", "repo", kind.repo, "error", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.wanted[kind].Stop()
		delete(s.wanted, kind)
	})
}

// keep makes one spare after another. After an error it is for the next turn to
// want one again, so an agent that cannot start is not started over and over.
func (s *spares) keep(ctx context.Context, kind spareKind) error {
	for s.Workspaces.Versioned(kind.repo) {
		select {
		case <-time.After(spareDelay):
		case <-ctx.Done():
			return nil
		}
		if err := s.offer(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

// offer makes a spare, and returns nil once it has been taken or is out of date.
func (s *spares) offer(ctx context.Context, kind spareKind) error {
	ctx, giveWay := context.WithCancelCause(ctx)
	defer giveWay(nil)
	sp := &spare{place: ids.Thread("spare/" + sessions.NewID()), taken: make(chan struct{})}
	if sp.room = s.Pool.Reserve(func() { giveWay(errNoRoom) }); sp.room == nil {
		return errNoRoom
	}
	err := s.start(ctx, kind, sp)
	if err == nil {
		s.mu.Lock()
		s.ready[kind] = sp
		s.mu.Unlock()
		s.Log.Info("a spare agent is ready", "repo", kind.repo, "mode", kind.mode, "workspace", sp.place)
		if err = s.watch(ctx, kind, sp); s.remove(kind) == nil {
			return nil // a thread has it
		}
	}
	sp.end()
	return errors.Join(context.Cause(ctx), err, s.Workspaces.Remove(context.WithoutCancel(ctx), sp.place))
}

func (s *spares) start(ctx context.Context, kind spareKind, sp *spare) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	ws, err := s.Workspaces.AcquireSpare(ctx, sp.place, kind.repo)
	if err != nil {
		return err
	}
	if ws.Stale != nil { // no thread would take it
		ws.Release()
		return ws.Stale
	}
	if sp.process, err = s.Repos[kind.repo].Agent.Start(ctx, ws, kind.mode, s.Log.With("workspace", sp.place)); err != nil {
		return err
	}
	if _, err := sp.process.Open(ctx, "", nil); err != nil {
		return err
	}
	return sp.process.Enforce(ctx)
}

func (s *spares) watch(ctx context.Context, kind spareKind, sp *spare) error {
	for {
		select {
		case <-sp.taken:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(spareCheck):
		}
		if !sp.process.Alive() {
			return errors.New("the agent ended by itself")
		}
		if !s.Workspaces.IsLatest(ctx, kind.repo, sp.process.Workspace) {
			return nil
		}
	}
}

// remove makes the caller the one owner of the spare that is ready, if one is.
func (s *spares) remove(kind spareKind) *spare {
	s.mu.Lock()
	defer s.mu.Unlock()
	sp := s.ready[kind]
	delete(s.ready, kind)
	return sp
}

// take gives a thread a seat with a spare in it, or else nil. The seat is empty if
// the spare was dead or out of date, whose files are then left to be collected.
func (s *spares) take(ctx context.Context, kind spareKind, thread ids.Thread) (seat *agents.Seat, place ids.Thread) {
	sp := s.remove(kind)
	if sp == nil {
		return nil, ""
	}
	defer close(sp.taken)
	s.Pool.End(thread) // it may have a process for another repo
	if seat = sp.room.Assign(thread, sp.process); seat == nil {
		sp.end()
	} else if !s.Workspaces.IsLatest(ctx, kind.repo, sp.process.Workspace) || !sp.process.Alive() {
		sp.process.Kill()
		seat.Vacate()
	}
	return seat, sp.place
}

// end does not ask nicely: a spare has nothing to save, and a turn may be waiting.
func (sp *spare) end() {
	if sp.process != nil {
		sp.process.Kill()
	}
	sp.room.Release()
}
