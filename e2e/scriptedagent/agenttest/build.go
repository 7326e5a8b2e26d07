package agenttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var builds sync.Map // of import path to func() (string, error)

// Build compiles a main package of this module, once for each test binary, and
// returns the program's path. It is kept in the checkout's .cache/bin.
func Build(t testing.TB, importPath string, flags ...string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(importPath, sync.OnceValues(func() (string, error) { return build(importPath, flags) }))
	program, err := once.(func() (string, error))()
	must(t, err)
	return program
}

// RaceFlags has the race detector watch a program whenever it watches the tests.
func RaceFlags() []string {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return []string{"-race"}
	}
	return nil
}

func build(importPath string, flags []string) (string, error) {
	root, err := goCommand("list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return "", err
	}
	sources, err := goCommand("list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", importPath)
	if err != nil {
		return "", err
	}
	// go test reuses a cached result unless something that the test opened has changed.
	for dir := range strings.SplitSeq(sources, "\n") {
		if _, err := os.ReadDir(dir); err != nil {
			return "", err
		}
	}

	program := filepath.Join(root, ".cache", "bin", path.Base(importPath)+strings.Join(flags, ""))
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return "", err
	}
	// The test binaries of several packages run at once.
	lock, err := os.Create(program + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	_, err = goCommand(slices.Concat([]string{"build", "-o", program}, flags, []string{importPath})...)
	return program, err
}

func goCommand(args ...string) (string, error) {
	out, err := exec.Command("go", args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}
