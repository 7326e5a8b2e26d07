package acp

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// killPatience is how long killed processes may take to go.
const killPatience = 2 * time.Second

func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// awaitExit waits for a child without taking up a thread, as Wait does. Where it cannot, it leaves that to Wait.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	handle := os.NewFile(uintptr(fd), "pidfd")
	defer closeAll(handle)
	if raw, err := handle.SyscallConn(); err == nil {
		_ = raw.Read(func(uintptr) bool {
			ended, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return ended != 0
		})
	}
}

// stamp puts the mark in a second place. Agents run tools in a new session with a clean environment, and once
// the agent has died, neither ancestry nor a variable leads to those. A resource limit is inherited through all
// of that, and the kernel has not enforced RLIMIT_LOCKS since 2.4. The variable is still needed for children
// that were forked before this call.
func (m mark) stamp(pid int) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit); err != nil {
		return err
	}
	limit.Cur = uint64(m)
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
}

func isMarked(pid int, match func(mark) bool) bool {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && match(mark(limit.Cur)) {
		return true
	}
	environ, _ := os.ReadFile(procFile(pid, "environ")) // unreadable if it is gone, or another user's
	for variable := range bytes.SplitSeq(environ, []byte{0}) {
		if value, ok := bytes.CutPrefix(variable, []byte(markVariable)); ok {
			m, err := strconv.ParseUint(string(value), 10, 64)
			return err == nil && match(mark(m))
		}
	}
	return false
}

// killMarked kills the processes whose mark matches, again and again until none runs, since they may be forking.
func killMarked(match func(mark) bool) error {
	deadline := time.Now().Add(killPatience)
	for pause := time.Millisecond; ; pause *= 2 {
		entries, err := os.ReadDir("/proc")
		if err != nil {
			return fmt.Errorf("list processes: %w", err)
		}
		var running []int
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err == nil && pid != os.Getpid() && isMarked(pid, match) && killIfMarked(pid, match) {
				running = append(running, pid)
			}
		}
		if len(running) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("processes %v still run after SIGKILL", running)
		}
		time.Sleep(pause)
	}
}

// killIfMarked reports whether the process was running. It checks the mark while holding a handle to the
// process, so an id that was reused meanwhile is not hit.
func killIfMarked(pid int, match func(mark) bool) bool {
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = p.Release() }()
	if !isMarked(pid, match) {
		return false
	}
	_, err = os.Readlink(procFile(pid, "exe"))
	zombie := errors.Is(err, fs.ErrNotExist)
	_ = p.Kill() // the next round shows whether it worked
	return !zombie
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
