package slacksim

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const (
	socketHost = "wss-primary.slack.com"
	maxSockets = 10
)

type socket struct {
	conn *websocket.Conn
	// leaving is set once it is to get no more envelopes.
	leaving bool
	// silent is set once nothing that is written to it arrives.
	silent atomic.Bool
	out    chan []byte
}

// write drops a frame for a client that is far behind. Its envelope times out.
func (k *socket) write(frame []byte) {
	select {
	case k.out <- frame:
	default:
	}
}

func (k *socket) transmit(kind int, frame []byte) error {
	if k.silent.Load() {
		return nil
	}
	return k.conn.WriteMessage(kind, frame)
}

func (k *socket) disconnect(reason string) {
	k.leaving = true
	k.write(marshal(object{"type": "disconnect", "reason": reason, "debug_info": object{"host": "simulated"}}))
}

func (s *Sim) openSockets() []*socket {
	return slices.DeleteFunc(slices.Clone(s.sockets), func(k *socket) bool { return k.leaving })
}

func (s *Sim) openConnection(*request) response {
	ticket := s.newID("secret-ticket-")
	s.tickets[ticket] = true
	return success(object{"url": "wss://" + socketHost + "/link/?ticket=" + ticket + "&app_id=" + appID})
}

// redeem spends a ticket. If it is good, the caller owes serving a Done.
func (s *Sim) redeem(ticket string) bool {
	defer s.change()()
	if !s.tickets[ticket] {
		s.violate("a socket with a spent or unknown ticket")
	}
	if !s.tickets[ticket] || s.closed || s.down {
		return false
	}
	delete(s.tickets, ticket)
	s.serving.Add(1)
	return true
}

func (s *Sim) serveSocket(w http.ResponseWriter, r *http.Request) {
	if !s.redeem(r.URL.Query().Get("ticket")) {
		http.Error(w, "bad ticket", http.StatusUnauthorized)
		return
	}
	defer s.serving.Done()
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	k := &socket{conn: conn, out: make(chan []byte, 1<<14)}
	conn.SetPongHandler(func(string) error {
		defer s.change()()
		s.pongs++
		return nil
	})
	var writer sync.WaitGroup
	writer.Go(func() { s.pump(k) })
	defer writer.Wait()
	s.join(k)
	defer s.leave(k)
	for {
		_, frame, err := conn.ReadMessage()
		if err != nil {
			return
		}
		done := s.change()
		s.acknowledge(k, frame)
		done()
	}
}

func (s *Sim) pump(k *socket) {
	defer k.conn.Close()
	pings := time.NewTicker(s.opts.PingEvery)
	defer pings.Stop()
	for err := error(nil); err == nil; {
		select {
		case frame, ok := <-k.out:
			if !ok {
				return
			}
			err = k.transmit(websocket.TextMessage, frame)
		case <-pings.C:
			err = k.transmit(websocket.PingMessage, []byte("ping"))
		case <-s.done:
			return
		}
	}
}

func (s *Sim) join(k *socket) {
	defer s.change()()
	s.sockets = append(s.sockets, k)
	k.write(marshal(object{
		"type": "hello", "num_connections": len(s.sockets), "connection_info": object{"app_id": appID},
		"debug_info": object{"host": "simulated", "approximate_connection_time": 3600},
	}))
	if len(s.openSockets()) > maxSockets || s.crowded {
		k.disconnect("too_many_websockets")
		return
	}
	parked := s.parked
	s.parked = nil
	for _, d := range parked {
		s.send(d)
	}
}

// leave does not wait out the envelopes that can no longer be acknowledged.
func (s *Sim) leave(k *socket) {
	defer s.change()()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k })
	close(k.out)
	if s.opts.AcksOnAnySocket {
		return
	}
	var stranded []*envelope
	for _, e := range s.envelopes {
		if e.on == k {
			stranded = append(stranded, e)
		}
	}
	slices.SortFunc(stranded, func(a, b *envelope) int { return a.sent.Compare(b.sent) })
	for _, e := range stranded {
		s.expire(e)
	}
}

// Connected reports whether a socket is open.
func (s *Sim) Connected() bool { return s.Sockets() > 0 }

// Sockets counts the open sockets. Each envelope goes to the next in turn.
func (s *Sim) Sockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.openSockets())
}

// DropSockets cuts every socket with no warning.
func (s *Sim) DropSockets() {
	defer s.change()()
	for _, k := range s.sockets {
		k.leaving = true
		_ = k.conn.Close()
	}
}

// SilenceSockets makes the open sockets carry nothing more, not even pings,
// while both ends take them to be open. Later ones work.
func (s *Sim) SilenceSockets() {
	defer s.change()()
	for _, k := range s.sockets {
		k.silent.Store(true)
	}
}

// Pongs counts the pings that were answered.
func (s *Sim) Pongs() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pongs
}

// Disconnect asks every client to reconnect, for a reason such as "refresh_requested".
func (s *Sim) Disconnect(reason string) {
	defer s.change()()
	for _, k := range s.openSockets() {
		k.disconnect(reason)
	}
}

// SetCrowded makes Slack turn away new sockets, as if the app had ten already.
func (s *Sim) SetCrowded(crowded bool) {
	defer s.change()()
	s.crowded = crowded
}

// SendFrame writes any text to every socket.
func (s *Sim) SendFrame(frame string) {
	defer s.change()()
	for _, k := range s.openSockets() {
		k.write([]byte(frame))
	}
}
