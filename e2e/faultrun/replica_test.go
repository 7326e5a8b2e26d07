package faultrun

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"chatbot/sessions/redisstore/redistest"
)

// replica is one gateway's directory, and the process that is using it. Only one
// goroutine at a time may start or end it.
type replica struct {
	*site
	dir   string
	relay *redistest.Relay

	process *os.Process
	ended   chan struct{}
	exit    error // set before ended is closed
}

func (r *replica) log() []byte {
	log, _ := os.ReadFile(filepath.Join(r.dir, "log"))
	return log
}

func (r *replica) gone() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// start returns once the gateway serves. Like a supervisor it tries again, since a
// gateway does not start while Redis is away.
func (r *replica) start() {
	starts := func() int { return bytes.Count(r.log(), []byte("msg=serving")) }
	before := starts()
	r.await("a gateway to start", func() bool {
		if starts() > before {
			return true
		}
		if r.process == nil || r.gone() {
			r.launch()
		}
		return false
	})
}

func (r *replica) launch() {
	log, err := os.OpenFile(filepath.Join(r.dir, "log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	r.must(err)
	defer log.Close()
	cmd := exec.Command(r.program, "serve")
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, log, log
	cmd.Env = append(slices.Clone(r.env), "REDIS_URL="+r.relay.URL())
	r.must(cmd.Start())
	ended := make(chan struct{})
	r.process, r.ended = cmd.Process, ended
	go func() {
		r.exit = cmd.Wait()
		close(ended)
	}()
}

func (r *replica) signal(signal syscall.Signal) {
	if err := r.process.Signal(signal); err != nil {
		<-r.ended
		log := r.log()
		r.Errorf("%s ended by itself (%v); its log ends:\n%s", r.dir, r.exit, log[max(0, len(log)-2000):])
	}
}

func (r *replica) end(signal syscall.Signal) {
	r.signal(signal)
	r.await("a gateway to end", r.gone)
}

// restart ends the gateway and starts it again, which nothing of the old one may survive.
func (r *replica) restart(signal syscall.Signal, down time.Duration) {
	r.end(signal)
	left := r.workers()
	time.Sleep(down)
	r.start()
	r.noteOrphans(slices.DeleteFunc(r.workers(), func(pid int) bool { return !slices.Contains(left, pid) }))
}

// workers lists the processes in the replica's workspaces: agents, and what they started.
func (r *replica) workers() []int { return processesIn(filepath.Join(r.dir, "state")) }

func (r *replica) agents() []int {
	return slices.DeleteFunc(r.workers(), func(pid int) bool { return procLink(pid, "exe") != r.agent.Path })
}

func processesIn(dir string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && strings.HasPrefix(procLink(pid, "cwd")+"/", dir+"/") {
			pids = append(pids, pid)
		}
	}
	return pids
}

func procLink(pid int, name string) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name))
	return target
}
