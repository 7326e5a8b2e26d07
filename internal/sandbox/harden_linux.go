package sandbox

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Harden keeps other processes of this user from reading this one's
// environment, memory and open files, through /proc or ptrace. It cannot keep
// out root, and so not the unconfined children of a gateway that is root.
func Harden() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("hide this process from its children: %w", err)
	}
	return nil
}
