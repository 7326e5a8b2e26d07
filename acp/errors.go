package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Errors to test for with [errors.Is].
var (
	// ErrClosed means that Close or Kill ended the client.
	ErrClosed = errors.New("the agent was closed")
	// ErrDisconnected means that the stream to the agent ended or broke. An [*ExitError] matches it too.
	ErrDisconnected = errors.New("the agent disconnected")
	// ErrCancelIgnored means that the agent was killed because a cancelled turn outlasted Options.CancelGrace.
	ErrCancelIgnored = errors.New("the agent ignored a cancel and was killed")
	// ErrNotSent means that a request certainly did not reach the agent, so it is safe to send again.
	ErrNotSent = errors.New("not sent")
	// ErrUnsupported means that the agent did not advertise the capability.
	ErrUnsupported = errors.New("not supported by the agent")
	// ErrBusy means that the session has a turn running.
	ErrBusy = errors.New("the session has a turn running")
	// ErrSessionClosed means that the Session was closed, or that its id was resumed, loaded or deleted.
	ErrSessionClosed = errors.New("the session is closed")
	// ErrAnswered means that a [Question] already has its answer, or was withdrawn.
	ErrAnswered = errors.New("the question was already answered")
	// ErrNotOffered means that a permission request has no option with that id.
	ErrNotOffered = errors.New("the agent did not offer that option")
)

// Error codes that JSON-RPC and ACP define. Agents use others too, and differ on which means what.
const (
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	CodeAuthRequired   = -32000
	CodeNotFound       = -32002
	CodeCancelled      = -32800
)

// Replies to the agent.
var (
	errMethodNotFound = &Error{Code: CodeMethodNotFound, Message: "Method not found"}
	errCancelled      = &Error{Code: CodeCancelled, Message: "Request cancelled"}
)

// Error is an error reply from the agent.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Error includes the explanation in Data, since Message is often as bare as "Invalid params".
func (e *Error) Error() string {
	var data struct {
		Reason, Message, Details string
		Supported                []string
	}
	if json.Unmarshal(e.Data, &data.Reason) != nil {
		_ = json.Unmarshal(e.Data, &data) // Data may have any shape; what fits is used.
	}
	text := fmt.Sprintf("%s (code %d)", e.Message, e.Code)
	if why := cmp.Or(data.Reason, data.Message); why != "" {
		text += ": " + why
	}
	if data.Details != "" {
		text += ": " + data.Details
	}
	if len(data.Supported) > 0 {
		text += "; supported: " + strings.Join(data.Supported, ", ")
	}
	return text
}

// parseError accepts any JSON value, because a malformed error must still end the call that it answers.
func parseError(raw json.RawMessage) *Error {
	var wire struct {
		Code, Data json.RawMessage
		Message    string
	}
	if json.Unmarshal(raw, &wire) != nil || wire.Message == "" {
		wire.Message = excerpt(raw)
	}
	code, err := strconv.Atoi(string(bytes.Trim(wire.Code, `"`)))
	if err != nil {
		code = CodeInternal
	}
	return &Error{Code: code, Message: wire.Message, Data: wire.Data}
}

// ExitError reports that a spawned agent ended without being asked to.
type ExitError struct {
	Code   int    // -1 after a signal
	Status string // such as "exit status 3" or "signal: killed"
	Stderr string // its last lines; left out of Error because they can hold tool arguments
}

func (e *ExitError) Error() string { return "the agent exited: " + e.Status }

// Unwrap returns [ErrDisconnected].
func (e *ExitError) Unwrap() error { return ErrDisconnected }

// VersionError reports an agent that speaks another version of the protocol.
type VersionError struct{ Agent int }

func (e *VersionError) Error() string {
	return fmt.Sprintf("the agent speaks ACP version %d, and this client only version %d", e.Agent, protocolVersion)
}

// LineTooLongError reports a message over Options.MaxLine. It ends the client: any call might be waiting for
// that message.
type LineTooLongError struct{ Limit int }

func (e *LineTooLongError) Error() string {
	return fmt.Sprintf("the agent sent a message of more than %d bytes", e.Limit)
}

func notAbsolute(path string) error { return fmt.Errorf("%q is not an absolute path", path) }

func notSent(cause error) error { return fmt.Errorf("%w: %w", ErrNotSent, cause) }
