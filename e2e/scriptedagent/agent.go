package main

import (
	"sync"

	"chatbot/e2e/scriptedagent/agenttest"
)

type agent struct {
	agenttest.Switches
	defaultModel  string
	defaultEffort string
	wire          *wire

	mu          sync.Mutex // guards the fields below and every session; taken before the wire's locks
	initialised bool
	loggedIn    bool
	elicitation map[string]*struct{} // the modes that the client advertised
	sessions    map[string]*session
	always      []string // the plain agent's remembered approvals
	noRecap     bool
}

func (a *agent) handle(m message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case m.ID == nil:
		if s := a.sessions[m.Params.SessionID]; s != nil && s.cancel != nil && m.Method == "session/cancel" {
			s.cancel()
		}
	case !a.initialised && m.Method != "initialize":
		a.wire.respond(m, nil, &rpcError{Code: -32600, Message: "initialize must come first"})
	case m.Method == "session/prompt":
		if err := a.prompt(m); err != nil {
			a.wire.respond(m, nil, err)
		}
	default:
		result, err := a.answer(m)
		a.wire.respond(m, result, err)
	}
}

func (a *agent) answer(m message) (object, *rpcError) {
	switch method, p := m.Method, m.Params; {
	case method == "initialize":
		a.initialised, a.elicitation = true, p.ClientCapabilities.Elicitation
		return a.introduce(), nil
	case method == "authenticate" && p.MethodID == a.authMethod()["id"]:
		a.loggedIn = true
		return object{}, nil
	case method == "authenticate":
		return nil, invalid("unknown auth method '%s'", p.MethodID)
	case method == "session/new":
		return a.create(m)
	case method == "session/load", method == "session/resume" && !a.NoResume:
		return a.reopen(m)
	case method == "session/close":
		return a.close(p.SessionID)
	case method == "session/set_mode":
		_, err := a.configure(p.SessionID, a.modeOption(), p.ModeID)
		return object{}, err
	case method == "session/set_config_option" && !a.OnlyModes:
		return a.configure(p.SessionID, p.ConfigID, p.Value)
	case method == "session/fork" && a.Anvil:
		return a.fork(m)
	case method == "session/list" && a.Anvil:
		return a.list(p.Cwd, p.Cursor)
	case method == "session/delete" && a.Anvil:
		return a.delete(p.SessionID), nil
	}
	return nil, &rpcError{Code: -32601, Message: "Method not found"}
}

func (a *agent) introduce() object {
	methods := object{"close": object{}}
	if !a.NoResume {
		methods["resume"] = object{}
	}
	capabilities := object{
		"loadSession": true, "sessionCapabilities": methods,
		"promptCapabilities": object{"image": !a.NoMedia, "embeddedContext": !a.NoMedia, "audio": false},
		"mcpCapabilities":    object{"http": !a.NoRemoteMCP, "sse": !a.NoRemoteMCP},
	}
	result := object{"protocolVersion": 1, "agentCapabilities": capabilities}
	if a.Anvil || a.NeedLogin {
		result["authMethods"] = []object{a.authMethod()}
	}
	if !a.Anvil {
		result["agentInfo"] = object{"name": "scriptedagent", "version": "1"}
		return result
	}
	for _, name := range []string{"list", "delete", "fork", "additionalDirectories"} {
		methods[name] = object{}
	}
	return result
}

func (a *agent) authMethod() object {
	if a.NeedLogin {
		return object{"id": "login", "name": "Log in", "description": agenttest.LoginAdvice}
	}
	return object{"id": "none", "name": "No authentication required"}
}

func (a *agent) update(s *session, kind string, fields object) {
	fields["sessionUpdate"] = kind
	a.wire.send(object{"method": "session/update", "params": object{"sessionId": s.ID, "update": fields}})
}

func (a *agent) say(s *session, chunk string) { a.update(s, "agent_message_chunk", text(chunk)) }

// text is the field that chunks and tool results have in common.
func text(s string) object { return object{"content": object{"type": "text", "text": s}} }
