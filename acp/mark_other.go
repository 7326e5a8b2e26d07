//go:build !linux

package acp

import "syscall"

// Without /proc and a parent-death signal, the process group is the only hold on an agent's descendants.

func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func awaitExit(int) {}

func (mark) stamp(int) error { return nil }

func killMarked(func(mark) bool) error { return nil }
