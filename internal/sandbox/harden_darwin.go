package sandbox

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Harden keeps debuggers from attaching to this process. Its environment stays
// readable by its user, so on macOS secrets are better given as files.
func Harden() error {
	if err := unix.PtraceDenyAttach(); err != nil {
		return fmt.Errorf("refuse debuggers: %w", err)
	}
	return nil
}
