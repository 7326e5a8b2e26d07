package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11

	// closeResumable is any code but 1000 and 1001, which end the session.
	closeResumable = 4900

	greetTimeout = 30 * time.Second
	writeTimeout = 5 * time.Second
	maxFrame     = 64 << 20
)

type frame struct {
	Op   int
	Data json.RawMessage `json:"d"`
	Seq  int64           `json:"s"`
	Type string          `json:"t"`
}

// session is what a resume needs. The zero session must identify.
type session struct {
	ID        string `json:"session_id"`
	ResumeURL string `json:"resume_gateway_url"`
	seq       int64
}

// socket is one connection of a session. Only its serve writes to it.
type socket struct {
	conn    *websocket.Conn
	session *session
	// live is set once Discord has taken the identify or the resume.
	live bool
}

func dial(ctx context.Context, transport *http.Transport, address string) (*websocket.Conn, error) {
	// The dialer heeds the end of ctx only until the TCP connection stands.
	disarm := func() bool { return false }
	defer func() { disarm() }()
	dialer := websocket.Dialer{
		Proxy:            transport.Proxy,
		TLSClientConfig:  transport.Clone().TLSClientConfig,
		HandshakeTimeout: greetTimeout,
		NetDialContext: func(dialing context.Context, network, host string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialing, network, host)
			if err == nil {
				disarm = context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
	}
	if dialer.TLSClientConfig != nil {
		dialer.TLSClientConfig.NextProtos = nil // a WebSocket cannot start on HTTP/2
	}
	conn, _, err := dialer.DialContext(ctx, address+"/?v=10&encoding=json", nil) //nolint:bodyclose // the dialer's responses need no closing
	return conn, err
}

// serve answers Hello with greeting, keeps the link alive, and passes each frame to
// receive, which must not block. It returns, with the reason, when the link is over.
func (s *socket) serve(ctx context.Context, op int, greeting any, receive func(frame)) error {
	frames, broken, done := make(chan frame), make(chan error, 1), make(chan struct{})
	var reader sync.WaitGroup
	reader.Go(func() { broken <- s.read(frames, done) })
	defer func() {
		code := closeResumable
		if ctx.Err() != nil {
			code = websocket.CloseNormalClosure
		}
		_ = s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""), time.Now().Add(time.Second))
		_ = s.conn.Close()
		close(done)
		reader.Wait()
	}()

	var (
		interval  time.Duration
		beat      <-chan time.Time
		unacked   bool
		greetTime = time.After(greetTimeout)
		err       error
	)
	for err == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err = <-broken:
		case <-greetTime:
			if !s.live {
				return errors.New("no session was opened in time")
			}
		case <-beat:
			if unacked {
				return errors.New("a heartbeat went unanswered")
			}
			unacked, beat = true, time.After(interval)
			err = s.heartbeat()
		case f := <-frames:
			switch f.Op {
			case opHello:
				if interval, err = heartbeatInterval(f); err == nil {
					beat = time.After(rand.N(interval))
					err = s.send(op, greeting)
				}
			case opHeartbeatAck:
				unacked = false
			default:
				err = s.take(f)
			}
			receive(f)
		}
	}
	return err
}

// take handles the frames that concern the session and not the link's timing.
func (s *socket) take(f frame) error {
	switch f.Op {
	case opHeartbeat:
		return s.heartbeat()
	case opReconnect:
		return errors.New("asked to reconnect")
	case opInvalidSession:
		if string(f.Data) != "true" {
			*s.session = session{}
		}
		return errors.New("the session is not valid")
	case opDispatch:
		s.live, s.session.seq = true, max(s.session.seq, f.Seq)
		if f.Type == "READY" {
			return json.Unmarshal(f.Data, s.session)
		}
	}
	return nil
}

func heartbeatInterval(hello frame) (time.Duration, error) {
	var said struct {
		Millis float64 `json:"heartbeat_interval"`
	}
	if err := json.Unmarshal(hello.Data, &said); err != nil || said.Millis < 1 {
		return 0, fmt.Errorf("no heartbeat interval in %.100s", hello.Data)
	}
	return seconds(said.Millis / 1000), nil
}

func (s *socket) read(frames chan<- frame, done <-chan struct{}) error {
	s.conn.SetReadLimit(maxFrame)
	for {
		var f frame
		if err := s.conn.ReadJSON(&f); err != nil {
			return err
		}
		select {
		case frames <- f:
		case <-done:
			return nil
		}
	}
}

func (s *socket) heartbeat() error {
	if s.session.seq == 0 {
		return s.send(opHeartbeat, nil)
	}
	return s.send(opHeartbeat, s.session.seq)
}

func (s *socket) send(op int, data any) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	return s.conn.WriteJSON(map[string]any{"op": op, "d": data})
}
