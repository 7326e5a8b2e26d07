package acp

import (
	"context"
	"encoding/json"
	"testing"
)

func TestMCPServersGoWithEveryOpening(t *testing.T) {
	cfg := SessionConfig{Dir: "/w", MCPServers: []MCPServer{
		{Name: "bare", Argv: []string{"/bin/a"}},
		{Name: "full", Transport: MCPStdio, Argv: []string{"/bin/b", "-v"}, Env: map[string]string{"Z": "", "A": "1"}},
		{Name: "web", Transport: MCPHTTP, URL: "https://example.test/mcp", Headers: map[string]string{"X-Key": "k"}},
		{Name: "old", Transport: MCPSSE, URL: "https://example.test/sse"},
	}}
	const want = `[{"name":"bare","command":"/bin/a","args":[],"env":[]},
		{"name":"full","command":"/bin/b","args":["-v"],"env":[{"name":"A","value":"1"},{"name":"Z","value":""}]},
		{"type":"http","name":"web","url":"https://example.test/mcp","headers":[{"name":"X-Key","value":"k"}]},
		{"type":"sse","name":"old","url":"https://example.test/sse","headers":[]}]`
	for method, open := range map[string]func(*Client, context.Context, SessionID, SessionConfig) (*Session, error){
		"session/new": func(c *Client, ctx context.Context, _ SessionID, cfg SessionConfig) (*Session, error) {
			return c.Fork(ctx, cfg, saved, 1)
		},
		"session/resume": (*Client).ResumeSession,
		"session/load":   (*Client).LoadSession,
		"session/fork":   (*Client).ForkSession,
	} {
		scenario(t, func(t *testing.T, a *fake) {
			opened := async(func() (*Session, error) { return open(a.client, t.Context(), "old", cfg) })
			req := a.expect(method)
			var params struct{ McpServers json.RawMessage }
			is(t, json.Unmarshal(req.Params, &params), nil)
			equal(t, string(params.McpServers), oneLine(want))
			a.reply(req, `{"sessionId":"s"}`)
			must(opened())
		})
	}
}

func TestMCPServersAreChecked(t *testing.T) {
	const httpOnly = `{"protocolVersion":1,"agentCapabilities":{"loadSession":true,"mcpCapabilities":{"http":true}}}`
	web := MCPServer{Name: "web", Transport: MCPHTTP, URL: "https://example.test"}
	scenarioWith(t, Options{}, httpOnly, func(t *testing.T, a *fake) {
		for want, server := range map[string]MCPServer{
			"an MCP server has no name":                                          {},
			`two MCP servers are named "web"`:                                    web,
			`the MCP server "x" has no command`:                                  {Name: "x"},
			`the MCP server "x" has no URL`:                                      {Name: "x", Transport: MCPHTTP},
			`the MCP server "x" needs the transport "ws", which the agent lacks`: {Name: "x", Transport: "ws"},
		} {
			equal(t, a.client.Capabilities().CheckMCP([]MCPServer{web, server}).Error(), want)
		}
		s := a.session()
		cfg := SessionConfig{Dir: "/w", MCPServers: []MCPServer{web, {Name: "old", Transport: MCPSSE, URL: web.URL}}}
		err := errOf(a.client.LoadSession(t.Context(), "s", cfg))
		is(t, err, ErrUnsupported)
		equal(t, as[*TransportError](t, err), &TransportError{"old", MCPSSE})
		a.prompt(s)
	})
}
