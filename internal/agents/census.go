package agents

// Census counts a pool's seats at one moment.
type Census struct {
	// Busy seats are in use, and Idle ones keep a process for a thread's next turn.
	Busy, Idle int
	// Waiting is how many threads have yet to get one.
	Waiting int
}

// Census never waits for a process.
func (p *Pool) Census() Census {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Census{Busy: len(p.taken), Idle: len(p.idle), Waiting: len(p.waiting)}
}
