package slacksim

import (
	"encoding/json"
	"net/url"
	"strings"
	"time"
)

// stream is the state of a message that is appended to.
type stream struct {
	markdown      string
	chunked       bool // it began with chunks, not with text
	began, active time.Time
	ended         bool
}

func (s *Sim) live(m *message) bool {
	st := m.stream
	return st != nil && !st.ended && !m.deleted && time.Since(st.began) < s.opts.StreamLife && time.Since(st.active) < s.opts.StreamIdle
}

// LiveStreams counts the streams that have neither been stopped nor died.
func (s *Sim) LiveStreams() (n int) {
	s.eachLive(func(*stream) { n++ })
	return n
}

// KillStreams has every live stream die now, as if of age.
func (s *Sim) KillStreams() { s.eachLive(func(st *stream) { st.ended = true }) }

func (s *Sim) eachLive(visit func(*stream)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.channels {
		for _, m := range c.messages {
			if s.live(m) {
				visit(m.stream)
			}
		}
	}
}

func (s *Sim) startStream(r *request) response {
	if s.opts.NoStreams != "" {
		return refusal(s.opts.NoStreams)
	}
	m, code := s.compose(r, "channel")
	if code != "" {
		return refusal(code)
	}
	switch reader := s.users[r.arg("recipient_user_id")]; {
	case r.arg("thread_ts") == "" || r.args.Has("metadata") || r.args.Has("blocks"):
		return s.reject(r, "invalid_arguments", "a stream needs a thread, and takes blocks and metadata only at its end")
	case m.threadTS == "":
		return refusal("invalid_thread_ts")
	case m.in.kind == direct:
	case reader == nil:
		return s.reject(r, "missing_recipient_user_id", "in a channel")
	case reader.team != r.arg("recipient_team_id"):
		return s.reject(r, "missing_recipient_team_id", "not the recipient's team")
	}
	m.stream = &stream{chunked: r.args.Has("chunks"), began: time.Now()}
	if bad := s.extend(m, r, nil); bad != nil {
		return s.reject(r, bad.code, bad.why)
	}
	s.publish(m)
	return success(object{"channel": m.in.id, "ts": m.ts})
}

func (s *Sim) appendStream(r *request) response {
	return s.continueStream(r, func(m *message) *flaw {
		if !r.args.Has("chunks") && !r.args.Has("markdown_text") {
			return &flaw{"no_text", "nothing to append"}
		}
		return s.extend(m, r, nil)
	})
}

func (s *Sim) stopStream(r *request) response {
	return s.continueStream(r, func(m *message) *flaw {
		var below []json.RawMessage
		if raw := r.arg("blocks"); raw != "" && json.Unmarshal([]byte(raw), &below) != nil {
			return &flaw{"invalid_blocks_format", raw}
		}
		if bad := s.extend(m, r, below); bad != nil {
			return bad
		}
		m.stream.ended = true
		return m.stamp(r)
	})
}

func (s *Sim) continueStream(r *request, change func(*message) *flaw) response {
	m, code := s.own(r, "message_not_owned_by_app")
	if code != "" {
		return refusal(code)
	}
	if !s.live(m) {
		return refusal("message_not_in_streaming_state")
	}
	previous := s.wire(m)
	if bad := change(m); bad != nil {
		return s.reject(r, bad.code, bad.why)
	}
	s.raise(s.changedEvent(m, previous))
	return success(object{"channel": m.in.id, "ts": m.ts})
}

// extend adds a request's text to a stream, which is then held to all the rules
// of a post. Slack does not say whether it looks for mentions in the whole text or
// in each piece, so both count.
func (s *Sim) extend(m *message, r *request, below []json.RawMessage) *flaw {
	more, bad := s.readPiece(m.stream, r)
	if bad != nil {
		return bad
	}
	whole := m.stream.markdown + more
	blocks := append([]json.RawMessage{marshal(object{"type": "markdown", "text": whole})}, below...)
	c, bad := s.readContent(url.Values{"blocks": {string(marshal(blocks))}})
	if bad != nil {
		return bad
	}
	m.stream.markdown, m.stream.active = whole, time.Now()
	s.show(m, c)
	s.pings = append(s.pings, mentionsIn(more, !s.opts.InertBareMentions)...)
	return nil
}

func (s *Sim) readPiece(st *stream, r *request) (string, *flaw) {
	text, chunked := r.args.Has("markdown_text"), r.args.Has("chunks")
	switch {
	case r.args.Has("text"):
		return "", &flaw{"invalid_arguments", "a stream takes no fallback text"}
	case text && chunked:
		return "", &flaw{"cannot_provide_both_markdown_text_and_chunks", "both given"}
	case (text || chunked) && chunked != st.chunked && !s.opts.MixedStreams:
		return "", &flaw{"streaming_mode_mismatch", "not the mode that it began in"}
	case !chunked:
		return r.arg("markdown_text"), nil
	}
	var chunks []struct{ Type, Text string }
	if err := decodeStrictly([]byte(r.arg("chunks")), &chunks); err != nil || len(chunks) == 0 {
		return "", &flaw{"invalid_chunks", r.arg("chunks")}
	}
	var piece strings.Builder
	for _, chunk := range chunks {
		if chunk.Type != "markdown_text" || chunk.Text == "" {
			return "", &flaw{"invalid_chunks", "empty, or of a type that is not simulated"}
		}
		piece.WriteString(chunk.Text)
	}
	return piece.String(), nil
}
