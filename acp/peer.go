package acp

import (
	"io"
	"sync"
)

// peer is the far end of a connection: a process or a stream.
type peer interface {
	io.ReadWriter
	// stop ends the peer as gently as it allows, in bounded time.
	stop()
	// kill makes Read and Write return soon. It does not wait.
	kill()
	// release is called once, when reading has ended. It returns how the peer ended, if it knows.
	release() error
}

type stream struct {
	io.ReadWriteCloser
	once sync.Once
}

func (s *stream) stop() { s.kill() }

func (s *stream) kill() { s.once.Do(func() { _ = s.Close() }) }

func (s *stream) release() error {
	s.kill()
	return nil
}
