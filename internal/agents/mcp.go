package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"chatbot/acp"
	"chatbot/internal/config"
	"chatbot/internal/workspace"
)

var reference = regexp.MustCompile(`\$\{(\w+)\}`)

// configureMCP returns, with an error, the key below mcp that is at fault.
func (a *Agent) configureMCP(servers map[string]config.MCP) (key string, err error) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server, err := a.server(name, servers[name])
		if a.NoMCP {
			err = fmt.Errorf("%s uses MCP servers only if it also trusts the repository's settings, which is not safe here: choose another agent", a.Name)
		}
		if err != nil {
			return name, err
		}
		a.servers = append(a.servers, server)
	}
	return "", nil
}

func (a *Agent) server(name string, c config.MCP) (acp.MCPServer, error) {
	var errs []error
	lookUp := func(variable string) string {
		err := a.host.checkVariable(variable)
		if err == nil && os.Getenv(variable) == "" {
			err = fmt.Errorf("%s is not set in the gateway's environment", variable)
		}
		errs, a.serverEnv = append(errs, err), append(a.serverEnv, variable)
		return os.Getenv(variable)
	}
	expand := func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(ref string) string { return lookUp(ref[2 : len(ref)-1]) })
	}
	s := acp.MCPServer{Name: name, Env: map[string]string{}, Headers: map[string]string{}}
	switch {
	case len(c.Command) > 0 && c.URL == "" && c.Transport == "" && c.Headers == nil:
		program, err := exec.LookPath(c.Command[0])
		if err != nil {
			return s, fmt.Errorf("%w: install it, or give its path", err)
		}
		s.Transport, s.Argv = acp.MCPStdio, slices.Concat([]string{program}, c.Command[1:])
		for _, variable := range c.Env {
			s.Env[variable] = lookUp(variable)
		}
	case c.URL != "" && c.Command == nil && c.Env == nil:
		s.Transport, s.URL = acp.MCPTransport(strings.ToLower(cmp.Or(c.Transport, "http"))), expand(c.URL)
		if s.Transport != acp.MCPHTTP && s.Transport != acp.MCPSSE {
			return s, errors.New(`the transport of a url is "http" or "sse"`)
		}
		if u, err := url.Parse(s.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" {
			errs = append(errs, errors.New("the url must start with https:// or http://"))
		}
		if holdsCredential(reference.ReplaceAllString(c.URL, "")) {
			return s, unmasked("the url")
		}
		for header, value := range c.Headers {
			if credential.MatchString(header) && !reference.MatchString(value) {
				return s, unmasked(header)
			}
			s.Headers[header] = expand(value)
		}
	default:
		return s, errors.New("give either a command, with its env, or a url, with its transport and headers")
	}
	return s, errors.Join(errs...)
}

func unmasked(what string) error {
	return fmt.Errorf(`keep the secret of %s in the environment, where it is masked, and write "${NAME}" for it`, what)
}

// NeedsProbe reports whether the agent has a server that it may have no way to reach.
func (a *Agent) NeedsProbe() bool {
	return slices.ContainsFunc(a.servers, func(s acp.MCPServer) bool { return s.Transport != acp.MCPStdio })
}

// Probe starts the agent just to learn whether it can reach its servers.
func (a *Agent) Probe(ctx context.Context, ws *workspace.Workspace, log *slog.Logger) error {
	p, err := a.Start(ctx, ws, a.usual, log)
	if err != nil {
		return a.blame(".command", err)
	}
	defer p.Close()
	return p.checkServers()
}

func (p *Process) checkServers() error {
	a := p.Agent
	err := p.Capabilities().CheckMCP(a.servers)
	if lacking, ok := errors.AsType[*acp.TransportError](err); ok {
		return a.blame(".mcp."+lacking.Server, fmt.Errorf("%w: use a transport that %s has, such as a command", err, a.Name))
	}
	return err
}
