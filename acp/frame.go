package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

const rpcVersion = "2.0"

// frame is one JSON-RPC message from the agent. Text chunks are nearly all of the traffic, so their fields are
// decoded in the same pass as the envelope; other messages are decoded again, by decodeParams.
type frame struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`
	Params  struct {
		SessionID SessionID `json:"sessionId"`
		Update    struct {
			Kind      string `json:"sessionUpdate"`
			MessageID string `json:"messageId"`
			Content   struct {
				Type string `json:"type"`
				Text string `json:"text"`
			} `json:"content"`
		} `json:"update"`
	} `json:"params"`

	raw []byte // valid until the next line is read
}

// parseFrame finds the message in a line. Output that lacked its newline may be glued to the front, so the
// first few opening braces are each tried as the start.
func parseFrame(line []byte) (*frame, bool) {
	const attempts = 8
	for range attempts {
		start := bytes.IndexByte(line, '{')
		if start < 0 {
			break
		}
		f := &frame{raw: line[start:]}
		if decodeLoosely(f.raw, f) == nil && f.Version == rpcVersion {
			return f, true
		}
		line = line[start+1:]
	}
	return nil, false
}

// decodeLoosely skips fields of an unexpected type and keeps the rest.
func decodeLoosely[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return nil
	}
	return err
}

func decodeParams[T any](f *frame) (T, error) {
	var message struct{ Params T }
	err := decodeLoosely(f.raw, &message)
	return message.Params, err
}

// decodeUpdate decodes a session/update whose kind is known.
func decodeUpdate[T any](f *frame) (T, error) {
	params, err := decodeParams[struct{ Update T }](f)
	return params.Update, err
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

// readLine returns the next line, which is valid until the next call. A last line without a newline comes
// together with the error. No buffer outlives a long line.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var parts [][]byte
	size := 0
	for {
		part, err := r.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		if size += len(part); size > limit {
			return nil, &LineTooLongError{Limit: limit}
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			parts = append(parts, bytes.Clone(part))
		case parts == nil:
			return part, err
		default:
			return bytes.Join(append(parts, part), nil), err
		}
	}
}

// message is one JSON-RPC message to the agent.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  any             `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

func (m message) encode() ([]byte, error) {
	m.Version = rpcVersion
	line, err := json.Marshal(m)
	return append(line, '\n'), err
}

// excerpt is as much of the agent's output as belongs in a log line or an error.
func excerpt(output []byte) string {
	const limit = 200
	if len(output) <= limit {
		return string(output)
	}
	return strings.ToValidUTF8(string(output[:limit]), "") + "…"
}
