package acp

import (
	"os/exec"
	"runtime"
	"sync"
)

// parent starts all agents from one thread, which it holds for as long as any runs: the parent-death signal is
// sent when the thread that started the child ends.
var parent parentThread

type parentThread struct {
	mu       sync.Mutex // guards all below
	children int
	jobs     chan func()
}

// start must be followed by done, whatever it returns.
func (t *parentThread) start(cmd *exec.Cmd) error {
	t.mu.Lock()
	if t.children++; t.children == 1 {
		t.jobs = make(chan func())
		go runOnOneThread(t.jobs)
	}
	jobs, started := t.jobs, make(chan error)
	t.mu.Unlock()
	jobs <- func() { started <- cmd.Start() }
	return <-started
}

func (t *parentThread) done() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.children--; t.children == 0 {
		close(t.jobs)
	}
}

func runOnOneThread(jobs <-chan func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for job := range jobs {
		job()
	}
}
