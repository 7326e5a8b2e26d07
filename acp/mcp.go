package acp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// MCPTransport is how an agent reaches an MCP server.
type MCPTransport string

// The transports. Every agent has stdio.
const (
	MCPStdio MCPTransport = "stdio"
	MCPHTTP  MCPTransport = "http" // streamable HTTP
	MCPSSE   MCPTransport = "sse"
)

// MCPServer is a server of tools that the agent starts or connects to.
type MCPServer struct {
	Name string
	// Transport defaults to MCPStdio.
	Transport MCPTransport

	// For stdio: the program, as the agent sees it, with its arguments, and the variables to set for it.
	Argv []string
	Env  map[string]string

	// For the others.
	URL     string
	Headers map[string]string
}

// TransportError reports an MCP server that the agent has no way to reach.
type TransportError struct {
	Server    string
	Transport MCPTransport
}

func (e *TransportError) Error() string {
	return fmt.Sprintf("the MCP server %q needs the transport %q, which the agent lacks", e.Server, e.Transport)
}

// Unwrap returns [ErrUnsupported].
func (e *TransportError) Unwrap() error { return ErrUnsupported }

// CheckMCP returns the error, if any, with which opening a session would refuse these servers: a
// [*TransportError], or one that says what a server lacks.
func (c Capabilities) CheckMCP(servers []MCPServer) error {
	has := map[MCPTransport]bool{MCPStdio: true, MCPHTTP: c.MCPHTTP, MCPSSE: c.MCPSSE}
	for i, s := range servers {
		switch transport := s.transport(); {
		case s.Name == "":
			return errors.New("an MCP server has no name")
		case slices.ContainsFunc(servers[:i], func(other MCPServer) bool { return other.Name == s.Name }):
			return fmt.Errorf("two MCP servers are named %q", s.Name)
		case !has[transport]:
			return &TransportError{Server: s.Name, Transport: transport}
		case transport == MCPStdio && len(s.Argv) == 0:
			return fmt.Errorf("the MCP server %q has no command", s.Name)
		case transport != MCPStdio && s.URL == "":
			return fmt.Errorf("the MCP server %q has no URL", s.Name)
		}
	}
	return nil
}

func (s MCPServer) transport() MCPTransport { return cmp.Or(s.Transport, MCPStdio) }

// wireServer has the fields of all transports. A list is sent, even if empty, unless it is nil.
type wireServer struct {
	Type    MCPTransport `json:"type,omitempty"`
	Name    string       `json:"name"`
	Command string       `json:"command,omitempty"`
	Args    []string     `json:"args,omitzero"`
	Env     []namedValue `json:"env,omitzero"`
	URL     string       `json:"url,omitempty"`
	Headers []namedValue `json:"headers,omitzero"`
}

type namedValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// wireServers needs servers that have passed CheckMCP.
func wireServers(servers []MCPServer) []wireServer {
	wire := make([]wireServer, len(servers))
	for i, s := range servers {
		if s.transport() == MCPStdio {
			wire[i] = wireServer{Name: s.Name, Command: s.Argv[0], Args: s.Argv[1:], Env: namedValues(s.Env)}
		} else {
			wire[i] = wireServer{Type: s.Transport, Name: s.Name, URL: s.URL, Headers: namedValues(s.Headers)}
		}
	}
	return wire
}

func namedValues(values map[string]string) []namedValue {
	list := []namedValue{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, namedValue{name, values[name]})
	}
	return list
}
