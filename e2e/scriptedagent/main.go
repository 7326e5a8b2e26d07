// Command scriptedagent is an ACP agent without a model: it does what the script in
// its prompt says (see package script). Tests get it from package agenttest, whose
// Switches it takes as flags or from the file <program path>.json. It writes its own
// JSON, so that it shares no mistake with the client under test.
//
// By default it is a plain agent. Its options are "model" (m1, m2) and "mode" (ask,
// read-only, allow), the first of each being the default, and they reset when a session
// is loaded from disk. Its permission options are once, always and reject; "always"
// lasts for the process. Sessions are kept in $HOME/.scriptedagent. It takes images,
// embedded resources and MCP servers of every transport, but starts no server.
//
// With --anvil, or when named anvil, it acts as Anvil 0.28.1 does according to Anvil's
// source. Of that, these are the points that a test's author may not expect:
//   - The models are scripted::m1 (the default, with efforts and a service tier),
//     scripted::m2 (efforts low and high) and scripted::m3 (neither). An image sent to
//     m3 gets "Error: …" and end_turn, and the prompt is not saved.
//   - The mode starts as auto, which never asks.
//   - Simple commands such as "echo hi" and "ls" are on a safelist, and run unasked in all
//     modes but readOnly. Any redirection, and "printf hi", do ask.
//   - The permission options are allow, allow_always and reject.
//   - The banner comes 150 ms after a session opens. A turn that starts sooner gets
//     it ahead of the answer, as it would with a real model's delay.
//   - A slash command is answered and noted in the log as "obeyed …". Only /rewind,
//     /compact and /setup recap off have an effect. The commands are announced 100 ms after
//     a session opens. Of their answers, only the heading of /context is Anvil's wording.
//   - A fork that is given no MCP servers inherits its source's.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"chatbot/e2e/scriptedagent/agenttest"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "scriptedagent:", err)
		os.Exit(1)
	}
}

func run() error {
	a := &agent{sessions: map[string]*session{}}
	if err := readSwitches(&a.Switches); err != nil {
		return err
	}
	version := a.parseFlags()
	a.Anvil = a.Anvil || filepath.Base(os.Args[0]) == "anvil"
	switch {
	case version:
		fmt.Println("anvil 0.28.1")
		return nil
	case flag.Arg(0) == "models" && flag.Arg(1) == "--json":
		return json.NewEncoder(os.Stdout).Encode(a.catalogue())
	case flag.Arg(0) == "models":
		fmt.Println(strings.Join(a.catalogue(), "\n"))
		return nil
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}

	if a.Stubborn {
		signal.Ignore(syscall.SIGTERM, syscall.SIGPIPE)
	}
	var err error
	if a.wire, err = newWire(a.Log); err != nil {
		return err
	}
	a.wire.note("started " + strings.Join(os.Args[1:], " "))
	time.Sleep(a.StartDelay)
	a.wire.serve(a.handle)
	a.wire.note("stdin closed")
	if a.Stubborn {
		time.Sleep(2 * time.Minute)
	}
	return nil
}

func readSwitches(switches *agenttest.Switches) error {
	program, err := exec.LookPath(os.Args[0])
	if err != nil {
		return err
	}
	data, err := os.ReadFile(program + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(data, switches)
}

func (a *agent) parseFlags() (version bool) {
	flag.BoolVar(&a.Anvil, "anvil", a.Anvil, "act as Anvil")
	flag.StringVar(&a.Log, "log", a.Log, "append every frame to this `file`")
	flag.BoolVar(&a.NoResume, "no-resume", a.NoResume, "lack session/resume")
	flag.BoolVar(&a.FailReopen, "fail-reopen", a.FailReopen, "fail session/load and session/resume")
	flag.StringVar(&a.Refuse, "refuse", a.Refuse, "fail to set the config option with this `id`")
	flag.BoolVar(&a.OnlyModes, "only-modes", a.OnlyModes, "have modes and no config options")
	flag.BoolVar(&a.NoModel, "no-model", a.NoModel, "as Anvil, have no provider set up")
	flag.DurationVar(&a.StartDelay, "start-delay", a.StartDelay, "wait before reading stdin")
	flag.BoolVar(&a.NoMedia, "no-media", a.NoMedia, "lack images and embedded resources")
	flag.BoolVar(&a.NoRemoteMCP, "no-remote-mcp", a.NoRemoteMCP, "lack HTTP and SSE MCP servers")
	flag.IntVar(&a.Models, "models", a.Models, "list `n` models")
	flag.BoolVar(&a.NeedLogin, "need-login", a.NeedLogin, "open no session before authenticate")
	flag.BoolVar(&a.Stubborn, "stubborn", a.Stubborn, "ignore SIGTERM and the end of stdin")

	flag.BoolVar(&version, "version", false, "print Anvil's version")
	flag.StringVar(&a.defaultModel, "default-model", "", "Anvil's starting model")
	flag.StringVar(&a.defaultEffort, "reasoning-effort", unset, "Anvil's starting effort")
	const ignored = "accepted as by Anvil, and ignored"
	flag.String("utility-model", "", ignored)
	flag.Bool("transient-setup", false, ignored)
	flag.Bool("no-shell-minimizer", false, ignored)
	for _, name := range []string{"max-turns", "max-sessions", "max-history-turns", "llm-idle-timeout-secs", "llm-stall-timeout-secs"} {
		flag.Uint(name, 0, ignored)
	}
	flag.Parse()
	return version
}
