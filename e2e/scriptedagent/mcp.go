package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

type mcpServer struct {
	Type, Name, Command, URL string
	Args                     []string
	Env, Headers             []struct{ Name, Value string }
}

// checkServers refuses the transports that the agent did not advertise.
func (a *agent) checkServers(servers []json.RawMessage) *rpcError {
	for _, raw := range servers {
		var s mcpServer
		if err := json.Unmarshal(raw, &s); err != nil {
			return invalid("mcpServers: %v", err)
		}
		if s.Type != "" && a.NoRemoteMCP {
			return invalid("unsupported MCP transport '%s'", s.Type)
		}
	}
	return nil
}

// describeServers needs the agent's lock held.
func (s *session) describeServers() string {
	var lines []string
	for _, raw := range s.MCPServers {
		var server mcpServer
		_ = json.Unmarshal(raw, &server) // checkServers has read it
		words := append([]string{"mcp:", server.Name, cmp.Or(server.Type, "stdio"), server.Command + server.URL}, server.Args...)
		for _, v := range slices.Concat(server.Env, server.Headers) {
			words = append(words, v.Name+"="+v.Value)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return cmp.Or(strings.Join(lines, "\n"), "no mcp servers")
}
