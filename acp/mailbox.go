package acp

import "sync"

// mailboxBytes is how far a turn's reader may fall behind before the agent, and so every session, has to wait.
// It is room for some 400,000 short chunks.
const mailboxBytes = 32 << 20

// mailbox is a queue of events, bounded in bytes, between one producer and one consumer.
type mailbox struct {
	filled, emptied signal

	mu     sync.Mutex
	events []Event
	bytes  int
	closed bool
}

func newMailbox() *mailbox { return &mailbox{filled: newSignal(), emptied: newSignal()} }

// put adds an event, unless the mailbox is closed. While that leaves it full, put waits, or until quit is closed.
func (m *mailbox) put(e Event, quit <-chan struct{}) {
	m.mu.Lock()
	if !m.closed {
		m.events = append(m.events, e)
		m.bytes += e.size()
	}
	m.mu.Unlock()
	m.filled.raise()
	for m.full() {
		if !m.emptied.wait(quit) {
			return
		}
	}
}

func (m *mailbox) full() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.bytes > mailboxBytes && !m.closed
}

// take waits for the oldest event. It reports false once the mailbox is closed and empty.
func (m *mailbox) take() (Event, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.events) == 0 {
		if m.closed {
			return nil, false
		}
		m.mu.Unlock()
		<-m.filled
		m.mu.Lock()
	}
	e := m.events[0]
	m.events[0] = nil
	m.events = m.events[1:]
	m.bytes -= e.size()
	m.emptied.raise()
	return e, true
}

func (m *mailbox) close() {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	m.filled.raise()
	m.emptied.raise()
}
