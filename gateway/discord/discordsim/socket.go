package discordsim

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	gatewayHost = "gateway.discord.gg"
	resumeHost  = "gateway-us-east1-b.discord.gg"
)

// link is one socket. The simulator's mutex guards its fields, and a goroutine of
// its own does the writing, so that a stopped client stalls nobody.
type link struct {
	host    string
	session *session
	queue   [][]byte
	wake    *sync.Cond
	silent  bool
	closed  bool
	code    int
	frames  window
}

func (l *link) send(frame object) {
	raw, _ := json.Marshal(frame)
	l.write(raw)
}

func (l *link) write(raw []byte) {
	if !l.silent && !l.closed {
		l.queue = append(l.queue, raw)
		l.wake.Signal()
	}
}

// close ends the link after what is queued. Code 0 sends no close frame.
func (l *link) close(code int) {
	if l.closed {
		return
	}
	l.closed, l.code = true, code
	if l.session != nil {
		l.session.link = nil
	}
	l.wake.Signal()
}

func (s *Sim) serveSocket(w http.ResponseWriter, r *http.Request) {
	l := s.openLink(r)
	if l == nil {
		http.Error(w, "unavailable", http.StatusServiceUnavailable)
		return
	}
	defer s.sockets.Done()
	var ended error
	if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
		s.sockets.Go(func() { s.writeLink(conn, l) })
		for ended == nil {
			var raw []byte
			if _, raw, ended = conn.ReadMessage(); ended == nil {
				s.hear(l, raw)
			}
		}
	}
	defer s.change()()
	if closed, ok := errors.AsType[*websocket.CloseError](ended); ok && (closed.Code == 1000 || closed.Code == 1001) {
		s.sessions = slices.DeleteFunc(s.sessions, func(session *session) bool { return session == l.session })
	}
	l.close(0)
	delete(s.links, l)
}

func (s *Sim) openLink(r *http.Request) *link {
	defer s.change()()
	if query := r.URL.Query(); query.Get("v") != "10" || query.Get("encoding") != "json" || query.Has("compress") {
		s.violate("a socket with the query %q", r.URL.RawQuery)
		return nil
	}
	if s.refusing {
		return nil
	}
	l := &link{host: r.Host, wake: sync.NewCond(&s.mu)}
	s.links[l] = true
	s.sockets.Add(1)
	l.send(object{"op": 10, "d": object{"heartbeat_interval": s.heartbeat().Milliseconds()}})
	return l
}

const usualHeartbeat = 41250 * time.Millisecond

func (s *Sim) heartbeat() time.Duration { return cmp.Or(s.opts.Heartbeat, usualHeartbeat) }

func (s *Sim) writeLink(conn *websocket.Conn, l *link) {
	defer conn.Close()
	for {
		s.mu.Lock()
		for len(l.queue) == 0 && !l.closed {
			l.wake.Wait()
		}
		queue, closed, code := l.queue, l.closed, l.code
		l.queue = nil
		s.mu.Unlock()

		_ = conn.SetWriteDeadline(time.Now().Add(30 * time.Second))
		for _, raw := range queue {
			if conn.WriteMessage(websocket.TextMessage, raw) != nil {
				return
			}
		}
		if closed {
			if code != 0 {
				_ = conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""))
			}
			return
		}
	}
}

func (s *Sim) hear(l *link, raw []byte) {
	defer s.change()()
	if l.closed {
		return
	}
	// 120 frames a minute, where a minute shrinks with the heartbeat.
	if time.Now().After(l.frames.ends) {
		l.frames = window{ends: time.Now().Add(s.heartbeat() * 3 / 2)}
	}
	l.frames.used++
	var f struct {
		Op int
		D  json.RawMessage
	}
	var g greeting
	switch {
	case l.frames.used > 120:
		s.violate("more than 120 frames in a minute")
		l.close(4008)
	case len(raw) > 4096 || json.Unmarshal(raw, &f) != nil:
		s.violate("a frame that is too long or not JSON: %.100q", raw)
		l.close(4002)
	case f.Op == 1 && json.Unmarshal(f.D, new(int)) == nil:
		l.send(object{"op": 11})
	case (f.Op == 2 || f.Op == 6) && json.Unmarshal(f.D, &g) == nil:
		s.greet(l, f.Op, g)
	default:
		s.violate("a frame with op %d that is malformed, or not simulated", f.Op)
		l.close(4001)
	}
}
