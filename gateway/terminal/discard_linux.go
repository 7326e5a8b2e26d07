package terminal

import "golang.org/x/sys/unix"

// discardTyped drops what a terminal holds unread. It fails only if that is gone.
func discardTyped(fd int) { _ = unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
