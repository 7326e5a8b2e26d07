// Package agenttest puts the scripted agent at a test's disposal.
//
//	anvil := agenttest.Install(t, "anvil", agenttest.Switches{})
//	// Run anvil.Path, or put anvil.Dir on PATH, and ask something.
//	prompt := anvil.Await(t, "the prompt", agenttest.Received("session/prompt"))
//	... prompt.Prompt(), prompt.PID, prompt.Params.SessionID
//
// All processes of an installed agent append to one log, which [Agent.Entries],
// [Agent.Await] and [Agent.AwaitN] read. In a sandbox, Dir must be writable.
// [Build] compiles any program of this module, and [Client] drives an agent directly.
package agenttest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Switches are the scripted agent's ways to differ. Each is also a flag, in kebab case.
type Switches struct {
	Anvil      bool          // act as Anvil, as a program named "anvil" always does
	Log        string        // the log's path, which Install chooses
	NoResume   bool          // neither offer nor serve session/resume
	FailReopen bool          // fail every session/load and session/resume
	Refuse     string        // fail to set the config option with this id
	OnlyModes  bool          // have modes and no config options
	NoModel    bool          // as Anvil, have no provider set up
	StartDelay time.Duration // wait this long before reading stdin
	Stubborn   bool          // ignore SIGTERM, and outlive the end of stdin by two minutes

	NoMedia     bool // neither offer nor take images and embedded resources
	NoRemoteMCP bool // neither offer nor take HTTP and SSE MCP servers
	Models      int  // list this many models, m1 to mN
	NeedLogin   bool // open no session until authenticate is called; see [LoginAdvice]
}

// LoginAdvice is the description of the auth method "login", which [Switches.NeedLogin] adds.
const LoginAdvice = "Run `scriptedagent login` in a terminal"

// Agent is one installed copy of the scripted agent.
type Agent struct {
	Dir  string // holds only the program, its switches and its log
	Path string // the program

	mu      sync.Mutex // guards offset and entries
	offset  int64
	entries []Entry
}

// Install puts the scripted agent in a new directory, under the given name.
func Install(t testing.TB, name string, switches Switches) *Agent {
	t.Helper()
	dir := t.TempDir()
	a := &Agent{Dir: dir, Path: filepath.Join(dir, name)}
	// A copy, unlike a link, keeps its name and its switches when its path is resolved.
	program, err := os.ReadFile(Build(t, "chatbot/e2e/scriptedagent"))
	must(t, err)
	// A fork that inherited the open file would make running it fail as "text file busy".
	syscall.ForkLock.RLock()
	err = os.WriteFile(a.Path, program, 0o755)
	syscall.ForkLock.RUnlock()
	must(t, err)
	must(t, os.WriteFile(a.logPath(), nil, 0o644))
	a.Set(t, switches)
	return a
}

// Set replaces the switches, for the processes that start from now on.
func (a *Agent) Set(t testing.TB, switches Switches) {
	t.Helper()
	switches.Log = a.logPath()
	data, err := json.Marshal(switches)
	must(t, err)
	must(t, os.WriteFile(a.Path+".new", data, 0o644))
	must(t, os.Rename(a.Path+".new", a.Path+".json"))
}

func (a *Agent) logPath() string { return a.Path + ".log" }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
