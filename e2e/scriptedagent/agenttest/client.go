package agenttest

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Object is a JSON object in the making.
type Object = map[string]any

// Client is the least of an ACP client, for testing agents without the product's own.
// It reads only while one of its methods waits.
type Client struct {
	// Choose is the option with which to answer permission requests. If it is empty
	// they are left open.
	Choose string

	t      testing.TB
	stdin  io.WriteCloser
	pipe   *os.File
	stdout *bufio.Reader
	lastID int
}

// Exchange is what an agent sent, in order, up to and including an awaited frame.
type Exchange []Entry

// Start runs an agent until the test ends.
func Start(t testing.TB, cmd *exec.Cmd) *Client {
	t.Helper()
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr, cmd.WaitDelay = t.Output(), time.Second
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return &Client{t: t, stdin: stdin, pipe: stdout.(*os.File), stdout: bufio.NewReader(stdout)}
}

// Write sends one frame.
func (c *Client) Write(frame Object) {
	c.t.Helper()
	frame["jsonrpc"] = "2.0"
	must(c.t, json.NewEncoder(c.stdin).Encode(frame))
}

// Hangup closes the agent's stdin.
func (c *Client) Hangup() { must(c.t, c.stdin.Close()) }

// Send sends a request, and returns what matches its response.
func (c *Client) Send(method string, params Object) func(Entry) bool {
	c.t.Helper()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.Write(Object{"id": c.lastID, "method": method, "params": params})
	return func(e Entry) bool { return e.Method == "" && string(e.ID) == id }
}

// Call sends a request and reads up to its response.
func (c *Client) Call(method string, params Object) Exchange {
	c.t.Helper()
	return c.Until(c.Send(method, params))
}

// Ask sends a prompt, and returns what matches its response.
func (c *Client) Ask(session, text string) func(Entry) bool {
	c.t.Helper()
	return c.Send("session/prompt", Object{"sessionId": session, "prompt": []Object{{"type": "text", "text": text}}})
}

// Cancel sends session/cancel.
func (c *Client) Cancel(session string) {
	c.Write(Object{"method": "session/cancel", "params": Object{"sessionId": session}})
}

// Decide answers a permission request.
func (c *Client) Decide(request Entry, option string) {
	c.Write(Object{"id": request.ID, "result": Object{"outcome": Object{"outcome": "selected", "optionId": option}}})
}

// Until reads up to the first matching frame. A line that is no frame becomes a note.
func (c *Client) Until(match func(Entry) bool) Exchange {
	c.t.Helper()
	must(c.t, c.pipe.SetReadDeadline(time.Now().Add(patience)))
	var seen Exchange
	for {
		line, err := c.stdout.ReadBytes('\n')
		if err != nil {
			c.t.Fatalf("reading from the agent after %d frames: %v", len(seen), err)
		}
		e := Entry{Direction: Out, Frame: line}
		if json.Unmarshal(line, &e.Message) != nil {
			e = Entry{Direction: Note, Note: string(line)}
		}
		switch {
		case Asked(e) && c.Choose != "":
			c.Decide(e, c.Choose)
		case !Asked(e) && !Elicited(e) && e.Method != "" && e.ID != nil:
			c.Write(Object{"id": e.ID, "error": Error{Code: -32601, Message: "Method not found"}})
		}
		if seen = append(seen, e); match(e) {
			return seen
		}
	}
}

// Drain waits until every process that holds the agent's stdout has gone.
func (c *Client) Drain() error {
	must(c.t, c.pipe.SetReadDeadline(time.Now().Add(patience)))
	_, err := io.Copy(io.Discard, c.stdout)
	return err
}

// Asked matches the agent's permission requests.
func Asked(e Entry) bool { return e.Method == "session/request_permission" }

// Elicited matches the agent's elicitations, which a Client leaves open.
func Elicited(e Entry) bool { return e.Method == "elicitation/create" }

// Last is the awaited frame.
func (x Exchange) Last() Entry { return x[len(x)-1] }

// Said joins the agent's message chunks.
func (x Exchange) Said() string {
	var b strings.Builder
	for _, e := range x {
		b.WriteString(e.Said())
	}
	return b.String()
}

// Only keeps the matching frames.
func (x Exchange) Only(match func(Entry) bool) Exchange {
	var kept Exchange
	for _, e := range x {
		if match(e) {
			kept = append(kept, e)
		}
	}
	return kept
}
