// Package demoagent is an ACP agent that has no model.
package demoagent

import (
	"context"
	"errors"
	"io"
)

// Run serves one client until its input or ctx ends.
func Run(context.Context, io.Reader, io.Writer) error { return errors.ErrUnsupported }
