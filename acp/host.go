package acp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

// maxJobs bounds the calls of Handlers and the replies that are under way. Further requests are refused.
const maxJobs = 64

// Handlers let an agent use the client's files and terminals. One that is nil is not advertised, and its requests
// are declined. Paths are absolute and are the agent's choice: a handler decides what it may reach, and the text
// of its error goes to the agent.
//
// Each call has a goroutine of its own, and must return soon after ctx ends, because closing the Client waits.
type Handlers struct {
	// ReadFile returns a whole text file, from which the lines that the agent wants are then taken.
	ReadFile func(ctx context.Context, session SessionID, path string) (string, error)
	// WriteFile creates or replaces a text file.
	WriteFile func(ctx context.Context, session SessionID, path, content string) error
	// Terminal runs a command to its end, and writes all that it prints to output, which keeps at most the last
	// MiB. ctx ends when the agent kills or releases the terminal, or the session closes. An error means that the
	// command could not be run.
	Terminal func(ctx context.Context, session SessionID, cmd TerminalCommand, output io.Writer) (TerminalExit, error)
}

// host serves the agent's fs/* and terminal/* requests.
type host struct {
	Handlers
	conn  *conn
	slots chan struct{}  // holds one for each job
	jobs  sync.WaitGroup // only the reader starts them

	mu           sync.Mutex                    // guards the rest; no other lock is taken under it
	cancels      map[string]context.CancelFunc // by request id
	terminals    map[terminalID]*terminal
	lastTerminal int
}

func newHost(conn *conn, handlers Handlers) *host {
	return &host{
		Handlers: handlers, conn: conn, slots: make(chan struct{}, maxJobs),
		cancels: map[string]context.CancelFunc{}, terminals: map[terminalID]*terminal{},
	}
}

// hostParams has the parameters of all the methods side by side.
type hostParams struct {
	SessionID       SessionID
	Path            string
	Content         *string
	Line, Limit     *uint
	TerminalID      terminalID
	Command, Cwd    string
	Args            []string
	Env             []namedValue
	OutputByteLimit *uint
}

// job is the part of a request that may take time. It returns the result.
type job func(context.Context) (any, error)

// route returns what prepares a method's job, or nil if the method is not served.
func (h *host) route(method string) func(hostParams) (job, error) {
	switch {
	case method == sdk.ClientMethodFsReadTextFile && h.ReadFile != nil:
		return h.readFile
	case method == sdk.ClientMethodFsWriteTextFile && h.WriteFile != nil:
		return h.writeFile
	case h.Terminal != nil:
		return h.routeTerminal(method)
	default:
		return nil
	}
}

// serve starts on a request. s is nil if its session is unknown. After an error, the request is still unanswered.
func (h *host) serve(s *Session, f *frame) error {
	prepare := h.route(f.Method)
	if prepare == nil {
		return errMethodNotFound
	}
	if s == nil {
		return errors.New("unknown session")
	}
	// Not loosely: a write whose content was skipped would empty the file.
	var req struct{ Params hostParams }
	if err := json.Unmarshal(f.raw, &req); err != nil {
		return err
	}
	if err := h.reserve(); err != nil {
		return err
	}
	run, err := prepare(req.Params)
	if err != nil {
		h.free()
		return err
	}
	id := f.ID
	ctx, cancel := context.WithCancel(h.conn.alive)
	h.mu.Lock()
	h.cancels[string(id)] = cancel
	h.mu.Unlock()
	h.jobs.Go(func() {
		defer h.free()
		reply := outcome(ctx, run)
		h.cancel(id)
		reply.ID = id
		h.conn.deliver(reply)
	})
	return nil
}

func (h *host) reserve() error {
	select {
	case h.slots <- struct{}{}:
		return nil
	default:
		return &Error{Code: CodeInternal, Message: "Too many requests at once"}
	}
}

func (h *host) free() { <-h.slots }

// cancel ends the context of a request's job, if it has one.
func (h *host) cancel(id json.RawMessage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if cancel := h.cancels[string(id)]; cancel != nil {
		cancel()
		delete(h.cancels, string(id))
	}
}

func outcome(ctx context.Context, run job) message {
	switch result, err := run(ctx); {
	case err == nil:
		return message{Result: result}
	case ctx.Err() != nil:
		return message{Error: errCancelled}
	case errors.Is(err, fs.ErrNotExist):
		return message{Error: &Error{Code: CodeNotFound, Message: err.Error()}}
	default:
		return message{Error: &Error{Code: CodeInternal, Message: err.Error()}}
	}
}

func (h *host) readFile(p hostParams) (job, error) {
	if !filepath.IsAbs(p.Path) {
		return nil, notAbsolute(p.Path)
	}
	return func(ctx context.Context) (any, error) {
		text, err := h.ReadFile(ctx, p.SessionID, p.Path)
		text = afterLines(text, max(orZero(p.Line), 1)-1)
		if p.Limit != nil {
			text = text[:len(text)-len(afterLines(text, *p.Limit))]
		}
		return sdk.ReadTextFileResponse{Content: text}, err
	}, nil
}

func afterLines(text string, n uint) string {
	for ; n > 0 && text != ""; n-- {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

func (h *host) writeFile(p hostParams) (job, error) {
	if !filepath.IsAbs(p.Path) {
		return nil, notAbsolute(p.Path)
	}
	if p.Content == nil {
		return nil, errors.New("no content")
	}
	return func(ctx context.Context) (any, error) {
		return struct{}{}, h.WriteFile(ctx, p.SessionID, p.Path, *p.Content)
	}, nil
}
