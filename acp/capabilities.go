package acp

import (
	"fmt"

	sdk "github.com/coder/acp-go-sdk"
)

// Capabilities is what an agent supports beyond what all must.
type Capabilities struct {
	// Content in a prompt. Resource is the embedded kind.
	Image, Audio, Resource bool
	// Transports of MCP servers, besides stdio.
	MCPHTTP, MCPSSE bool
	// Session methods. Fork is [Client.ForkSession]; [Client.Fork] works with any agent.
	Load, Resume, Fork, List, Delete, Close bool
}

// Capabilities returns what the agent advertised when it was initialized.
func (c *Client) Capabilities() Capabilities { return c.can }

func newCapabilities(wire sdk.AgentCapabilities) Capabilities {
	prompt, mcp, session := wire.PromptCapabilities, wire.McpCapabilities, wire.SessionCapabilities
	return Capabilities{
		Image: prompt.Image, Audio: prompt.Audio, Resource: prompt.EmbeddedContext,
		MCPHTTP: mcp.Http, MCPSSE: mcp.Sse,
		Load: wire.LoadSession, Resume: session.Resume != nil, Fork: session.Fork != nil,
		List: session.List != nil, Delete: session.Delete != nil, Close: session.Close != nil,
	}
}

// Takes reports whether a prompt may hold this kind of content.
func (c Capabilities) Takes(kind ContentKind) bool {
	switch kind {
	case ContentText, ContentLink:
		return true
	case ContentImage:
		return c.Image
	case ContentAudio:
		return c.Audio
	case ContentTextResource, ContentBlobResource:
		return c.Resource
	default:
		return false
	}
}

func unsupported(what string) error { return fmt.Errorf("%s: %w", what, ErrUnsupported) }
