// Package terminal is the platform behind `chatbot chat`: one conversation with
// the person who started the program.
package terminal

import (
	"context"
	"io"
	"os"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// Operator is the author of every event.
const Operator ids.User = "terminal:operator"

// Config says where the conversation takes place.
type Config struct {
	In         io.Reader
	Out        io.Writer
	Interrupts <-chan os.Signal
	Name       string
	Busy       func(ctx context.Context, thread ids.Thread) (bool, error)
}

// Platform is a terminal, or a pair of pipes.
type Platform struct{ gateway.Platform }

// New returns a platform with a thread of its own.
func New(Config) *Platform { return &Platform{} }
