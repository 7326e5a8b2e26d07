package acp

import (
	"encoding/json"
	"errors"

	sdk "github.com/coder/acp-go-sdk"
)

// handle routes a request or a notification from the agent.
func (c *Client) handle(f *frame) {
	c.mu.Lock()
	s := c.sessions[f.Params.SessionID]
	c.mu.Unlock()

	switch {
	case present(f.ID):
		if err := c.serve(s, f); err != nil {
			c.refuse(f, err)
		}
	case f.Method == sdk.ProtocolMethodCancelRequest:
		c.withdraw(f)
	case f.Method == sdk.ClientMethodSessionUpdate && s != nil:
		if err := s.update(f); err != nil {
			c.conn.skip(f.raw, err.Error())
		}
	}
}

// serve sees to a request's answer, unless it returns an error. s is nil if the session is unknown.
func (c *Client) serve(s *Session, f *frame) error {
	var t *Turn
	if s != nil {
		t = s.running()
	}
	switch served := c.opts.Elicitation; {
	case f.Method == sdk.ClientMethodSessionRequestPermission:
		return c.requestPermission(t, f)
	case f.Method == sdk.ClientMethodElicitationCreate && (served.Form || served.URL):
		return c.elicit(t, f)
	default:
		return c.host.serve(s, f)
	}
}

// refuse answers with err, which is a fault in the request's parameters unless it is an [*Error].
func (c *Client) refuse(f *frame, err error) {
	reply, ok := errors.AsType[*Error](err)
	if !ok {
		c.conn.skip(f.raw, err.Error())
		reply = &Error{Code: CodeInvalidParams, Message: "Invalid params: " + err.Error()}
	}
	c.conn.post(message{ID: f.ID, Error: reply})
}

// cancelParams serves $/cancel_request, which names no session, in both directions.
type cancelParams struct {
	RequestID json.RawMessage `json:"requestId"`
}

// withdraw handles the agent's cancelling of a request of its own.
func (c *Client) withdraw(f *frame) {
	params, _ := decodeParams[cancelParams](f) // without an id, nothing matches
	c.host.cancel(params.RequestID)
	for _, t := range c.runningTurns() {
		t.withdraw(params.RequestID)
	}
}
