package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	protocolVersion = 1
	// lastCall is how long Close lets callers go on reading the events of turns that have ended.
	lastCall = 250 * time.Millisecond
)

// Options configure a Client. The zero value is usable.
type Options struct {
	// Name and Version introduce the client to the agent, if Name is set.
	Name, Version string
	// Log gets output that was skipped and, at debug level, the agent's standard error. Default: no log.
	Log *slog.Logger
	// MaxLine is the size in bytes of the longest message accepted. Default: 64 MiB.
	MaxLine int
	// CancelGrace is how long a cancelled turn may go on before the agent is killed. Default: 10 s.
	CancelGrace time.Duration
	// Elicitation says which sorts of [*Elicitation] the caller answers. Only those are advertised and delivered.
	Elicitation struct{ Form, URL bool }
	// Handlers serve the agent's requests for files and terminals. Default: none are served.
	Handlers Handlers
}

func (o Options) withDefaults() Options {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.MaxLine = cmp.Or(max(o.MaxLine, 0), 64<<20)
	o.CancelGrace = cmp.Or(max(o.CancelGrace, 0), 10*time.Second)
	return o
}

func (o Options) initializeRequest() sdk.InitializeRequest {
	req := sdk.InitializeRequest{ProtocolVersion: protocolVersion}
	if o.Name != "" {
		req.ClientInfo = &sdk.Implementation{Name: o.Name, Version: o.Version}
	}
	can := &req.ClientCapabilities
	can.Fs.ReadTextFile, can.Fs.WriteTextFile = o.Handlers.ReadFile != nil, o.Handlers.WriteFile != nil
	can.Terminal = o.Handlers.Terminal != nil
	var elicitation sdk.ElicitationCapabilities
	if o.Elicitation.Form {
		elicitation.Form, can.Elicitation = &sdk.ElicitationFormCapabilities{}, &elicitation
	}
	if o.Elicitation.URL {
		elicitation.Url, can.Elicitation = &sdk.ElicitationUrlCapabilities{}, &elicitation
	}
	return req
}

// Client is an initialized connection to one agent. End it with Close or Kill, even if the agent has exited.
type Client struct {
	conn        *conn
	host        *host
	opts        Options
	can         Capabilities
	authMethods []AuthMethod

	deliveries sync.WaitGroup // one per turn whose events are not all read
	dropped    chan struct{}  // closed to give up on those
	drop       func()

	mu       sync.Mutex // guards the rest; taken before a Session's
	sessions map[SessionID]*Session
	closing  bool
}

// Spawn starts an agent and initializes it. ctx bounds only the start.
func Spawn(ctx context.Context, cmd Command, opts Options) (*Client, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	opts = opts.withDefaults()
	p, err := startProcess(cmd, opts.Log)
	if err != nil {
		return nil, err
	}
	return initialize(ctx, p, opts)
}

// Connect initializes the agent at the far end of rwc. ctx bounds only that. The Client owns rwc, also when
// Connect fails; closing rwc must interrupt its Read and Write.
func Connect(ctx context.Context, rwc io.ReadWriteCloser, opts Options) (*Client, error) {
	return initialize(ctx, &stream{ReadWriteCloser: rwc}, opts.withDefaults())
}

func initialize(ctx context.Context, p peer, opts Options) (*Client, error) {
	c := &Client{opts: opts, dropped: make(chan struct{}), sessions: map[SessionID]*Session{}}
	c.drop = sync.OnceFunc(func() { close(c.dropped) })
	c.conn = newConn(p, opts, c.handle)
	c.host = newHost(c.conn, opts.Handlers)
	go c.conn.run()

	err := c.conn.request(ctx, sdk.AgentMethodInitialize, opts.initializeRequest(), func(result json.RawMessage) error {
		var res struct {
			ProtocolVersion   int
			AgentCapabilities sdk.AgentCapabilities
			AuthMethods       []wireAuthMethod
		}
		if err := decodeLoosely(result, &res); err != nil {
			return err
		}
		if res.ProtocolVersion != protocolVersion {
			return &VersionError{Agent: res.ProtocolVersion}
		}
		c.can, c.authMethods = newCapabilities(res.AgentCapabilities), newAuthMethods(res.AuthMethods)
		return nil
	})
	if err != nil {
		c.Kill()
		return nil, err
	}
	return c, nil
}

// Done is closed once the agent is gone. Events that arrived before can still be read, until Close or Kill.
func (c *Client) Done() <-chan struct{} { return c.conn.done }

// Err is nil while the client is usable, and then says why it is not: [ErrClosed], [ErrCancelIgnored],
// [ErrDisconnected], an [*ExitError] or a [*LineTooLongError]. It is set before Done is closed.
func (c *Client) Err() error { return c.conn.err() }

// Close cancels running turns and waits for them, closes the agent's input, signals its process group if it stays,
// and ends what it left behind. That takes at most CancelGrace and a few seconds. Events that nobody is reading
// are dropped. The error is [ErrCancelIgnored] if the agent was killed for that, and otherwise nil.
func (c *Client) Close() error {
	c.refuseTurns()
	running := c.runningTurns()
	for _, t := range running {
		t.Cancel()
	}
	for _, t := range running {
		<-t.ended
	}
	c.conn.end(ErrClosed)
	c.conn.peer.stop()
	<-c.conn.done
	c.host.jobs.Wait()

	defer time.AfterFunc(lastCall, c.drop).Stop()
	c.deliveries.Wait()
	if err := c.Err(); len(running) > 0 && errors.Is(err, ErrCancelIgnored) {
		return err
	}
	return nil
}

// Kill ends the agent and what it started at once, and waits until they are gone. Unread events are dropped.
func (c *Client) Kill() {
	c.refuseTurns()
	c.conn.fail(ErrClosed)
	<-c.conn.done
	c.host.jobs.Wait()
	c.drop()
	c.deliveries.Wait()
}

func (c *Client) refuseTurns() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closing = true
}

func (c *Client) runningTurns() (turns []*Turn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.sessions {
		if t := s.running(); t != nil {
			turns = append(turns, t)
		}
	}
	return turns
}
