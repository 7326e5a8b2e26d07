package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"chatbot/e2e/scriptedagent/agenttest"
)

type (
	object   = agenttest.Object
	message  = agenttest.Message
	rpcError = agenttest.Error
)

// wire is JSON-RPC over stdio, with its log.
type wire struct {
	log *os.File // or nil

	writing sync.Mutex // keeps stdout and the log in one order

	mu      sync.Mutex // guards lastID and waiting
	lastID  int
	waiting map[string]chan message
}

func newWire(logPath string) (w *wire, err error) {
	w = &wire{waiting: map[string]chan message{}}
	if logPath != "" {
		w.log, err = os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	}
	return w, err
}

// serve hands over requests and notifications, one at a time, until stdin ends.
func (w *wire) serve(handle func(message)) {
	stdin := bufio.NewReader(os.Stdin)
	for {
		line, err := stdin.ReadBytes('\n')
		if err != nil {
			return
		}
		var m message
		if err := json.Unmarshal(line, &m); err != nil {
			w.send(object{"id": nil, "error": rpcError{Code: -32700, Message: "Parse error: " + err.Error()}})
			continue
		}
		w.record(agenttest.Entry{Direction: agenttest.In, Frame: line})
		if m.Method != "" {
			handle(m)
			continue
		}
		w.mu.Lock()
		if answer, ok := w.waiting[string(m.ID)]; ok {
			answer <- m
			delete(w.waiting, string(m.ID))
		}
		w.mu.Unlock()
	}
}

func (w *wire) request(method string, params object) (id int, _ <-chan message) {
	answer := make(chan message, 1)
	w.mu.Lock()
	w.lastID++
	id = w.lastID
	w.waiting[strconv.Itoa(id)] = answer
	w.mu.Unlock()
	w.send(object{"id": id, "method": method, "params": params})
	return id, answer
}

func (w *wire) respond(to message, result object, err *rpcError) {
	if err != nil {
		w.send(object{"id": to.ID, "error": err})
	} else {
		w.send(object{"id": to.ID, "result": result})
	}
}

func (w *wire) send(frame object) {
	frame["jsonrpc"] = "2.0"
	data := marshal(frame)
	w.writing.Lock()
	defer w.writing.Unlock()
	w.record(agenttest.Entry{Direction: agenttest.Out, Frame: data})
	_, _ = os.Stdout.Write(append(data, '\n')) // a client that has gone shows as the end of stdin
}

func (w *wire) junk() {
	w.writing.Lock()
	defer w.writing.Unlock()
	fmt.Print("junk on stdout\n\n{\"jsonrpc\":\"2.0\",\"method\":\n\xff\xfe\n")
	fmt.Fprintln(os.Stderr, "junk on stderr\n"+`{"jsonrpc":"2.0","id":1,"result":{"stopReason":"refusal"}}`)
}

func (w *wire) note(text string) {
	w.record(agenttest.Entry{Direction: agenttest.Note, Note: text})
}

// record makes one write for each entry, so that processes can share the log.
func (w *wire) record(e agenttest.Entry) {
	if w.log == nil {
		return
	}
	e.PID, e.Time = os.Getpid(), time.Now()
	_, err := w.log.Write(append(marshal(e), '\n'))
	warn(err)
}

func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func warn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "WARN", err)
	}
}

// invalid is a client's mistake, in the form that Anvil gives all of them.
func invalid(format string, args ...any) *rpcError {
	return &rpcError{Code: -32602, Message: "Invalid params", Data: marshal(object{"reason": fmt.Sprintf(format, args...)})}
}

func internal(reason string) *rpcError {
	return &rpcError{Code: -32603, Message: "Internal error", Data: marshal(object{"reason": reason})}
}
