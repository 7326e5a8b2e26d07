package agenttest

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience is long enough for a real agent to start on a busy machine.
const patience = 60 * time.Second

// Direction says what kind of line a log entry is.
type Direction string

// The directions, as the agent sees them.
const (
	In   Direction = "in"
	Out  Direction = "out"
	Note Direction = "note"
)

// Entry is one line of the log. A frame is logged before it is sent or acted on.
type Entry struct {
	PID       int             `json:"pid"` // as the agent sees it, which differs in a sandbox
	Time      time.Time       `json:"time"`
	Direction Direction       `json:"direction"`
	Frame     json.RawMessage `json:"frame,omitempty"`
	// Note is "started ARGS", "stdin closed", "awaiting FILE", "shell PID" or "obeyed /COMMAND ARGS".
	Note string `json:"note,omitempty"`
	// Message is Frame, decoded.
	Message `json:"-"`
}

// Received matches the client's requests and notifications of one method.
func Received(method string) func(Entry) bool {
	return func(e Entry) bool { return e.Direction == In && e.Method == method }
}

// Decided matches the client's answers to permission requests: see Result.Outcome.
func Decided(e Entry) bool { return e.Direction == In && e.Result.Outcome.Outcome != "" }

// Ended matches the agent's answers to prompts: see Result.StopReason.
func Ended(e Entry) bool { return e.Direction == Out && e.Result.StopReason != "" }

// Noted matches the notes that start with prefix.
func Noted(prefix string) func(Entry) bool {
	return func(e Entry) bool { return e.Direction == Note && strings.HasPrefix(e.Note, prefix) }
}

// Entries returns the matching entries so far, oldest first. Nil matches all.
func (a *Agent) Entries(t testing.TB, match func(Entry) bool) []Entry {
	t.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	file, err := os.Open(a.logPath())
	must(t, err)
	defer file.Close()
	fresh, err := io.ReadAll(io.NewSectionReader(file, a.offset, math.MaxInt64))
	must(t, err)
	fresh = fresh[:bytes.LastIndexByte(fresh, '\n')+1]
	a.offset += int64(len(fresh))
	for line := range bytes.Lines(fresh) {
		// What precedes the last start of an entry was cut short by a kill.
		line = line[max(0, bytes.LastIndex(line, []byte(`{"pid":`))):]
		var e Entry
		must(t, json.Unmarshal(line, &e))
		if e.Frame != nil {
			must(t, json.Unmarshal(e.Frame, &e.Message))
		}
		a.entries = append(a.entries, e)
	}
	return slices.DeleteFunc(slices.Clone(a.entries), func(e Entry) bool { return match != nil && !match(e) })
}

// Await returns the first matching entry, and fails the test if none comes.
func (a *Agent) Await(t testing.TB, what string, match func(Entry) bool) Entry {
	t.Helper()
	return a.AwaitN(t, what, 1, match)[0]
}

// AwaitN returns the matching entries once there are at least n.
func (a *Agent) AwaitN(t testing.TB, what string, n int, match func(Entry) bool) []Entry {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		found := a.Entries(t, match)
		if len(found) >= n {
			return found
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: the agent's log has %d of %d", what, len(found), n)
		}
	}
}
