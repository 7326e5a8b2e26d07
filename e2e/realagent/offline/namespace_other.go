//go:build !linux

package main

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("network namespaces need Linux")

func enterNamespace([]string) error { return errNotLinux }
func runTied(*exec.Cmd) error       { return errNotLinux }
func raiseLoopback() error          { return errNotLinux }
