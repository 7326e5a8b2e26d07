package acp

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// AuthMethod is a way to log the agent in. Description often tells the operator what to do, such as which
// command to run or which variable to set.
type AuthMethod struct{ ID, Name, Description string }

// AuthMethods returns the agent's ways to log in, except those that need an interactive terminal. Agents list
// them also when they need no login; one that does answers with [CodeAuthRequired].
func (c *Client) AuthMethods() []AuthMethod { return slices.Clone(c.authMethods) }

// Authenticate has the agent log in by one of its AuthMethods. Any other id is [ErrUnsupported].
func (c *Client) Authenticate(ctx context.Context, methodID string) error {
	if !slices.ContainsFunc(c.authMethods, func(m AuthMethod) bool { return m.ID == methodID }) {
		return unsupported(fmt.Sprintf("%s with %q", sdk.AgentMethodAuthenticate, methodID))
	}
	req := sdk.AuthenticateRequest{MethodId: sdk.AuthMethodId(methodID)}
	return c.conn.request(ctx, sdk.AgentMethodAuthenticate, req, ignoreResult)
}

// wireAuthMethod stands in for the SDK's union, since agents have types of method that it lacks.
type wireAuthMethod struct {
	AuthMethod
	Type string
}

func newAuthMethods(wire []wireAuthMethod) (methods []AuthMethod) {
	for _, m := range wire {
		if m.Type != "terminal" && m.ID != "" {
			methods = append(methods, m.AuthMethod)
		}
	}
	return methods
}
