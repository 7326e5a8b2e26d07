package gateway

import "sync"

// Lanes keeps an adapter's promise to its [Handler]: jobs with one key run one
// at a time and in order, and jobs with different keys do not wait for each other.
type Lanes struct {
	limit   int
	running sync.WaitGroup

	mu     sync.Mutex // guards all below
	queues map[string][]func()
	jobs   int
}

// NewLanes returns lanes that hold at most limit jobs, running or waiting.
func NewLanes(limit int) *Lanes {
	return &Lanes{limit: limit, queues: map[string][]func(){}}
}

// Go adds a job without blocking. It reports false, and drops the job, when the
// lanes are full.
func (l *Lanes) Go(key string, job func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.jobs >= l.limit {
		return false
	}
	l.jobs++
	l.queues[key] = append(l.queues[key], job)
	if len(l.queues[key]) == 1 {
		l.running.Go(func() {
			for next := job; next != nil; next = l.advance(key) {
				next()
			}
		})
	}
	return true
}

// Wait returns when every job has.
func (l *Lanes) Wait() { l.running.Wait() }

// advance retires a lane's first job and returns the next, or nil.
func (l *Lanes) advance(key string) func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs--
	rest := l.queues[key][1:]
	if len(rest) == 0 {
		delete(l.queues, key)
		return nil
	}
	l.queues[key] = rest
	return rest[0]
}
