package slacksim

import (
	"encoding/json"
	"slices"
	"time"

	"chatbot/internal/ids"
)

const (
	ackWindow = 3 * time.Second
	maxAck    = 20 << 10
)

// raised is the payload of an Events API envelope.
type raised = json.RawMessage

// delivery is an event, a command or a click, until it is acknowledged or given up.
type delivery struct {
	kind    string
	payload json.RawMessage
	user    string // who sees a response in the ack
	attempt int
	// lost, if set, is called when Slack gives up.
	lost func()
}

// envelope is one attempt at a delivery.
type envelope struct {
	*delivery
	on      *socket
	sent    time.Time
	timeout *time.Timer
	expired bool
}

func marshal[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic("slacksim: " + err.Error())
	}
	return data
}

// callback is empty unless the app is subscribed to the event, and can see it.
func (s *Sim) callback(subscription string, in *channel, event object) []raised {
	if !in.member || !slices.Contains(s.app.events, subscription) {
		return nil
	}
	return []raised{s.wrap(marshal(event), in.shared)}
}

func (s *Sim) wrap(event json.RawMessage, shared bool) raised {
	return marshal(object{
		"type": "event_callback", "team_id": teamID, "api_app_id": appID, "event": event,
		"event_id": s.newID("Ev"), "event_time": time.Now().Unix(), "is_ext_shared_channel": shared,
	})
}

func (s *Sim) raise(events []raised) {
	for _, event := range events {
		s.deliver(&delivery{kind: "events_api", payload: event})
	}
}

func (s *Sim) deliver(d *delivery) {
	s.pending++
	s.send(d)
}

// send makes one attempt, on the next socket in turn.
func (s *Sim) send(d *delivery) {
	open := s.openSockets()
	switch {
	case len(open) > 0:
	case d.attempt > 0:
		d.attempt = max(d.attempt, 2) // the retry that comes at once found no socket either
		s.parked = append(s.parked, d)
		return
	default:
		s.retry(d)
		return
	}
	s.turn++
	id := s.newID("envelope-")
	e := &envelope{delivery: d, on: open[s.turn%len(open)], sent: time.Now()}
	e.timeout = s.after(s.opts.AckTimeout, func() {
		if s.envelopes[id] == e {
			s.expire(e)
		}
	})
	s.envelopes[id] = e
	frame := object{"type": d.kind, "envelope_id": id, "payload": d.payload, "accepts_response_payload": d.kind == "slash_commands"}
	if d.kind == "events_api" {
		frame["retry_attempt"], frame["retry_reason"] = d.attempt, ""
		if d.attempt > 0 {
			frame["retry_reason"] = "timeout"
		}
	}
	e.on.write(marshal(frame))
}

func (s *Sim) expire(e *envelope) {
	if !e.expired {
		e.expired = true
		e.timeout.Stop()
		s.retry(e.delivery)
	}
}

// retry gives up on commands and clicks at once, as Slack does.
func (s *Sim) retry(d *delivery) {
	if d.kind != "events_api" || d.attempt >= len(s.opts.RetryDelays) {
		s.pending--
		s.lost++
		if d.lost != nil {
			d.lost()
		}
		return
	}
	delay := s.opts.RetryDelays[d.attempt]
	d.attempt++
	if delay == 0 || len(s.openSockets()) == 0 {
		s.send(d)
	} else {
		s.after(delay, func() { s.send(d) })
	}
}

func (s *Sim) acknowledge(on *socket, frame []byte) {
	var ack struct {
		ID      string          `json:"envelope_id"`
		Payload json.RawMessage `json:"payload"`
	}
	if err := json.Unmarshal(frame, &ack); err != nil || len(frame) >= maxAck {
		s.violate("a malformed or oversized ack of %d bytes", len(frame))
		return
	}
	e := s.envelopes[ack.ID]
	switch {
	case e == nil:
		s.violate("an ack for %q, which awaits none", ack.ID)
		return
	case e.on != on && !s.opts.AcksOnAnySocket:
		return
	case e.on == on && time.Since(e.sent) > ackWindow:
		s.violate("a late ack, after %s", time.Since(e.sent))
	}
	delete(s.envelopes, ack.ID)
	s.acked[string(e.payload)] = true
	if e.expired {
		return
	}
	e.timeout.Stop()
	s.pending--
	switch {
	case len(ack.Payload) == 0 || string(ack.Payload) == "null":
	case e.kind == "slash_commands":
		s.respond(&responseURL{user: e.user}, ack.Payload)
	default:
		s.violate("a payload in the ack of an envelope of type %s", e.kind)
	}
}

// Acknowledged reports whether any event of a message has had an ack, in time or not.
func (s *Sim) Acknowledged(id ids.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.message(id).events, func(event raised) bool { return s.acked[string(event)] })
}

// Pending counts the events, commands and clicks that still await an ack. Echoes
// of the bot's own posts are events too.
func (s *Sim) Pending() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending
}

// Lost counts those that Slack gave up on.
func (s *Sim) Lost() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}
