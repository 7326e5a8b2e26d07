package agents

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"chatbot/acp"
	"chatbot/internal/sandbox"
	"chatbot/internal/workspace"
	"chatbot/sessions"
)

// cancelGrace is how long an agent has to obey a cancel before it is killed.
const cancelGrace = 5 * time.Second

// ErrNotReadOnly refuses a read-only turn that nothing would hold the agent to.
var ErrNotReadOnly = errors.New("the agent cannot be kept read-only without a sandbox")

// Process is a running agent, in one thread's workspace. It keeps one mode for
// life: its mounts, and what it has been told always to allow, depend on that.
type Process struct {
	Agent     *Agent
	Mode      Mode
	Workspace *workspace.Workspace
	// Session is nil until Open has succeeded.
	Session *acp.Session
	Opened  time.Time
	// Spent is the session's total cost, as last reported.
	Spent sessions.Micros

	client *acp.Client
	// configured is the session's settings as we last left them.
	configured []acp.Option
}

// Start runs the agent in a workspace, which the process releases when it ends.
func (a *Agent) Start(ctx context.Context, ws *workspace.Workspace, mode Mode, log *slog.Logger) (*Process, error) {
	command, err := a.commandFor(ws, mode)
	var client *acp.Client
	if err == nil {
		options := acp.Options{Name: "chatbot", Version: a.host.Version, Log: log, CancelGrace: cancelGrace}
		options.Elicitation.Form, options.Elicitation.URL = true, true
		client, err = acp.Spawn(ctx, command, options)
	}
	if err != nil {
		ws.Release()
		return nil, fmt.Errorf("start %s: %w", a.Name, err)
	}
	return &Process{Agent: a, Mode: mode, Workspace: ws, client: client}, nil
}

func (a *Agent) commandFor(ws *workspace.Workspace, mode Mode) (acp.Command, error) {
	command := acp.Command{Argv: a.command, Dir: ws.Checkout, Tag: a.host.Tag, Env: append(acp.Environ(a.env...), "HOME="+ws.Home)}
	if mode == ReadOnly && !a.CanBeReadOnly() {
		return command, ErrNotReadOnly
	}
	if a.Env != nil { // later values win, so no listed variable can undo these
		command.Env = append(command.Env, a.Env(ws.Home)...)
	}
	if err := a.writeFiles(ws, mode); err != nil {
		return command, err
	}
	if err := linkIntoHome(ws, slices.Concat(a.readable, a.writable)); err != nil || !a.confined {
		return command, err
	}
	command.Env = append(command.Env, "TMPDIR=/tmp")
	spec := sandbox.Spec{
		Argv: a.command, Dir: ws.Checkout, Hidden: a.host.Hidden,
		Readable: slices.Concat(a.readable, ws.Borrowed),
		Writable: slices.Concat(a.writable, []string{ws.Root}),
	}
	for _, server := range a.servers {
		if server.Transport == acp.MCPStdio {
			spec.Programs = append(spec.Programs, server.Argv)
		}
	}
	if mode == ReadOnly && !a.WritesCheckout {
		spec.Readable = append(spec.Readable, ws.Checkout)
	}
	var err error
	command.Argv, err = a.host.Sandbox.Wrap(spec)
	return command, err
}

// Capabilities is what the agent can take and do.
func (p *Process) Capabilities() acp.Capabilities { return p.client.Capabilities() }

// Alive reports whether the process can take another turn.
func (p *Process) Alive() bool { return p.client.Err() == nil }

// Close ends the process, politely if it will go.
func (p *Process) Close() {
	_ = p.client.Close() // the only error says that it had to be killed
	p.Workspace.Release()
}

// Kill ends the process at once.
func (p *Process) Kill() {
	p.client.Kill()
	p.Workspace.Release()
}
