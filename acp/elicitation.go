package acp

import (
	"encoding/json"
	"fmt"
	"net/url"
)

// Elicitation is a [Question] for the user: fill in a form, or visit URL. Name the agent as the one who asks,
// and offer to decline. Show a URL in full, and let nothing fetch it before the user agrees.
type Elicitation struct {
	Message string
	URL     string  // an http or https address; empty for a form
	Fields  []Field // in the agent's order; a form that only asks for consent has none

	request request
}

func (e *Elicitation) size() int {
	n := overhead + len(e.Message) + len(e.URL) + len(e.request.id)
	for _, f := range e.Fields {
		n += f.size()
	}
	return n
}

type elicitationResult struct {
	Action  string         `json:"action"`
	Content map[string]any `json:"content,omitzero"`
}

// Accept submits the form, with values as for [Validate], or agrees to visit the URL, with none. It fails with
// a [FormError], which leaves the question open, or with [ErrAnswered].
func (e *Elicitation) Accept(values map[string][]string) error {
	content, err := parseForm(e.Fields, values)
	if err != nil {
		return err
	}
	if e.URL != "" {
		content = nil
	}
	return e.request.answer(message{Result: elicitationResult{Action: "accept", Content: content}})
}

// Decline says that the user refused. It fails with [ErrAnswered].
func (e *Elicitation) Decline() error {
	return e.request.answer(message{Result: elicitationResult{Action: "decline"}})
}

// Dismiss says that the user made no choice, unless the question has its answer.
func (e *Elicitation) Dismiss() { e.request.dismiss() }

// elicit handles the agent's request. t is nil outside a turn, as for an elicitation that belongs to no session.
func (c *Client) elicit(t *Turn, f *frame) error {
	req, err := decodeParams[struct {
		Mode, Message, URL string
		RequestedSchema    struct {
			Properties json.RawMessage
			Required   []string
		}
	}](f)
	if err != nil {
		return err
	}
	e := &Elicitation{Message: req.Message, request: request{id: f.ID, dismissal: elicitationResult{Action: "cancel"}}}
	switch served := c.opts.Elicitation; {
	case req.Mode == "form" && served.Form:
		if e.Fields, err = parseFields(req.RequestedSchema.Properties, req.RequestedSchema.Required); err != nil {
			return err
		}
	case req.Mode == "url" && served.URL:
		if u, err := url.Parse(req.URL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return fmt.Errorf("%q is not an http or https address", excerpt([]byte(req.URL)))
		}
		e.URL = req.URL
	default:
		return fmt.Errorf("the elicitation mode %q was not advertised", excerpt([]byte(req.Mode)))
	}
	c.pose(t, e, &e.request)
	return nil
}
