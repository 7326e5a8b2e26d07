// Command offline runs a real agent beside the scripted model, in a network namespace
// that has only loopback:
//
//	offline NAME PROGRAM [ARG]...
//	offline probe
//
// NAME picks the agent's set-up. The agent has the wrapper's stdio, directory and process
// group, and dies with it. Of the environment it gets PATH, HOME, TMPDIR, LANG, XDG_* and
// the variables with its own prefix, such as OPENCODE_*. Inside, the model's address is
// always http://127.0.0.1:8099. The probe only tries to make the namespace.
package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"

	"chatbot/e2e/scriptedmodel"
)

const (
	modelAddress = "127.0.0.1:8099"
	modelURL     = "http://" + modelAddress
	// insideName is the name under which the wrapper runs itself in the namespace.
	insideName = "offline-inside"
	// insideVariable is set for the agent, and so for a wrapper that the agent runs.
	insideVariable = "OFFLINE_INSIDE"
)

// setUps prepare an agent's home, and return its variables. They leave permissions
// alone: those are for the gateway to set.
var setUps = map[string]func() ([]string, error){
	"opencode": setUpOpencode,
	"codex":    setUpCodex,
	"gemini":   setUpGemini,
	"claude":   setUpClaude,
}

func main() {
	run := enterNamespace
	if os.Args[0] == insideName {
		run = runAgent
	} else if os.Getenv(insideVariable) != "" && len(os.Args) > 2 {
		run = runAgain
	}
	err := run(os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "offline:", err)
		os.Exit(1)
	}
}

func runAgent(args []string) error {
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring loopback up: %w", err)
	}
	if slices.Equal(args, []string{"probe"}) {
		return nil
	}
	if len(args) < 2 || setUps[args[0]] == nil {
		return errors.New("usage: offline NAME PROGRAM [ARG]..., where NAME is a known agent")
	}
	if os.Getenv("HOME") == "" {
		return errors.New("HOME is not set")
	}
	env, err := setUps[args[0]]()
	if err != nil {
		return fmt.Errorf("set up %s: %w", args[0], err)
	}
	listener, err := net.Listen("tcp", modelAddress)
	if err != nil {
		return err
	}
	go func() { fmt.Fprintln(os.Stderr, "offline:", http.Serve(listener, scriptedmodel.Handler())) }()
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Env = slices.Concat(inherited("PATH=", "HOME=", "TMPDIR=", "LANG=", "XDG_"), env, []string{insideVariable + "=1"})
	return runTied(cmd)
}

// runAgain serves an agent that runs its own command, as claude does for each session.
func runAgain(args []string) error {
	if interfaces, err := net.Interfaces(); err != nil || slices.ContainsFunc(interfaces, leadsOut) {
		return errors.Join(errors.New(insideVariable+" is set outside the namespace"), err)
	}
	return runTied(exec.Command(args[1], args[2:]...))
}

func leadsOut(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }

// inherited is the part of the environment that starts with one of the prefixes.
func inherited(prefixes ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
}
