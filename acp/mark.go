package acp

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"sync/atomic"
)

// mark is a number that one agent and all its descendants carry. Its high bits come from the tag, and its low
// bits tell apart the agents that share the tag.
type mark uint64

const (
	markVariable = "ACP_PROCESS_MARK="
	serialMask   = 1<<20 - 1
)

// Serials start anywhere, so that two programs that wrongly share a tag still do not end each other's agents.
var (
	firstSerial = hash(rand.Text())
	spawned     atomic.Uint64
)

func newMark(tag string) mark {
	return tagMark(cmp.Or(tag, rand.Text())) | mark(firstSerial+spawned.Add(1))&serialMask
}

// tagMark lies between 2^62 and 2^63: valid as a resource limit, and far from any that is set in earnest.
func tagMark(tag string) mark { return mark(hash(tag)>>2|1<<62) &^ serialMask }

func hash(s string) uint64 {
	sum := sha256.Sum256([]byte(s))
	return binary.BigEndian.Uint64(sum[:])
}

func (m mark) variable() string { return markVariable + strconv.FormatUint(uint64(m), 10) }

// MarkVariable returns an environment variable, as NAME=value, by which [Reap] finds a program that is no agent,
// and the descendants that inherit it.
func MarkVariable(tag string) string { return newMark(tag).variable() }

// Reap kills every agent that was spawned with this Command.Tag, and their descendants, and waits until they are
// gone. Call it at start-up, once no other running program can be using the tag, to end what a killed
// predecessor left behind. It does nothing for the empty tag, or on systems other than Linux.
func Reap(tag string) error {
	if tag == "" {
		return nil
	}
	want := tagMark(tag)
	return killMarked(func(m mark) bool { return m&^serialMask == want })
}
