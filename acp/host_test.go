package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func readLines(ctx context.Context, _ SessionID, path string) (string, error) {
	switch path {
	case "/lines":
		return "one\ntwo\nthree", nil
	case "/large":
		return strings.Repeat("x", maxUnsent), nil
	case "/slow":
		<-ctx.Done()
		return "", ctx.Err()
	default:
		return "", fs.ErrNotExist
	}
}

func runUntilKilled(ctx context.Context, session SessionID, cmd TerminalCommand, output io.Writer) (TerminalExit, error) {
	fmt.Fprint(output, session, cmd, "🧪é")
	switch cmd.Argv[0] {
	case "true":
		return TerminalExit{}, nil
	case "missing":
		return TerminalExit{}, errors.New("no such program")
	default:
		<-ctx.Done()
		return TerminalExit{Signal: "SIGKILL"}, nil
	}
}

// call makes a request of session "s", whose id is its method.
func (a *fake) call(method, fields string) (id string) {
	id = strconv.Quote(method)
	a.request(id, method, `{"sessionId":"s",`+fields+"}")
	return id
}

func TestFileHandlers(t *testing.T) {
	const read, write = "fs/read_text_file", "fs/write_text_file"
	var written []string
	handlers := Handlers{ReadFile: readLines, WriteFile: func(_ context.Context, session SessionID, path, content string) error {
		written = append(written, string(session), path, content)
		return nil
	}}
	scenarioWith(t, Options{Handlers: handlers}, allCapabilities, func(t *testing.T, a *fake) {
		a.expectError(a.call(read, `"path":"/lines"`), CodeInvalidParams)
		a.session()
		for fields, want := range map[string]string{
			`"line":null`: `one\ntwo\nthree`, `"line":2,"limit":1`: `two\n`, `"line":3,"limit":9`: "three", `"line":9`: "", `"limit":0`: "",
		} {
			a.expectResult(a.call(read, `"path":"/lines",`+fields), `{"content":"`+want+`"}`)
		}
		a.expectError(a.call(read, `"path":"/none"`), CodeNotFound)
		a.expectError(a.call(read, `"path":"lines"`), CodeInvalidParams)
		for _, fields := range []string{`"path":"a","content":""`, `"path":"/a"`, `"path":"/a","content":7`} {
			a.expectError(a.call(write, fields), CodeInvalidParams)
		}
		a.expectResult(a.call(write, `"path":"/a","content":"new"`), `{}`)
		equal(t, written, []string{"s", "/a", "new"})
		a.expectError(a.call("terminal/create", `"command":"true"`), CodeMethodNotFound)
	})
}

func TestLargeRepliesWaitForTheAgent(t *testing.T) {
	scenarioWith(t, Options{Handlers: Handlers{ReadFile: readLines}}, allCapabilities, func(t *testing.T, a *fake) {
		a.session()
		for i := range 3 {
			a.request(strconv.Itoa(i), "fs/read_text_file", `{"sessionId":"s","path":"/large"}`)
			synctest.Wait()
		}
		is(t, a.client.Err(), nil)
	})
}

func TestHandlersAreBoundedCancelledAndAwaited(t *testing.T) {
	slowToEnd := func(ctx context.Context, session SessionID, path string) (string, error) {
		defer time.Sleep(time.Second)
		return readLines(ctx, session, path)
	}
	scenarioWith(t, Options{Handlers: Handlers{ReadFile: slowToEnd}}, allCapabilities, func(t *testing.T, a *fake) {
		a.session()
		for i := range maxJobs + 1 {
			a.request(strconv.Itoa(i), "fs/read_text_file", `{"sessionId":"s","path":"/slow"}`)
		}
		a.expectError(strconv.Itoa(maxJobs), CodeInternal)
		a.withdraw("7")
		a.expectError("7", CodeCancelled)
		start := time.Now()
		is(t, a.client.Close(), nil)
		equal(t, time.Since(start), time.Second)
	})
}

func TestTerminals(t *testing.T) {
	const create, output, wait = "terminal/create", "terminal/output", "terminal/wait_for_exit"
	scenarioWith(t, Options{Handlers: Handlers{Terminal: runUntilKilled}}, allCapabilities, func(t *testing.T, a *fake) {
		s := a.session()
		a.expectResult(a.call(create, `"command":"make","args":["-k"],"cwd":"/w","env":[{"name":"A","value":"1"}]`), `{"terminalId":"1"}`)
		waiting := a.call(wait, `"terminalId":"1"`)
		synctest.Wait()
		a.expectResult(a.call(output, `"terminalId":"1"`), `{"output":"s{[make -k] /w [A=1]}🧪é","truncated":false}`)
		killed := a.call("terminal/kill", `"terminalId":"1"`)
		first, second := a.read(), a.read()
		equal(t, map[string]string{string(first.ID): string(first.Result), string(second.ID): string(second.Result)},
			map[string]string{killed: `{}`, waiting: `{"signal":"SIGKILL"}`})
		a.expectResult(a.call(wait, `"terminalId":"1"`), `{"signal":"SIGKILL"}`)
		a.expectResult(a.call("terminal/release", `"terminalId":"1"`), `{}`)
		a.expectError(a.call(output, `"terminalId":"1"`), CodeInvalidParams)

		a.expectResult(a.call(create, `"command":"true","outputByteLimit":5`), `{"terminalId":"2"}`)
		a.expectResult(a.call(wait, `"terminalId":"2"`), `{"exitCode":0}`)
		a.expectResult(a.call(output, `"terminalId":"2"`), `{"output":"é","truncated":true,"exitStatus":{"exitCode":0}}`)
		a.open(`{"sessionId":"other"}`)
		a.request("0", output, `{"sessionId":"other","terminalId":"2"}`)
		a.expectError("0", CodeInvalidParams)

		a.expectResult(a.call(create, `"command":"missing"`), `{"terminalId":"3"}`)
		a.expectError(a.call(wait, `"terminalId":"3"`), CodeInternal)
		a.expectError(a.call(create, `"command":"true","cwd":"w"`), CodeInvalidParams)
		for i := range maxTerminals - 2 {
			a.expectResult(a.call(create, `"command":"make"`), fmt.Sprintf(`{"terminalId":"%d"}`, i+4))
		}
		a.expectError(a.call(create, `"command":"make"`), CodeInvalidParams)

		closed := asyncErr(func() error { return s.Close(t.Context()) })
		a.reply(a.expect("session/close"), `{}`)
		is(t, closed(), nil)
		synctest.Wait()
		equal(t, len(a.client.host.slots), 0)
	})
}
