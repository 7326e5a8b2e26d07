package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
)

type (
	entry    = agenttest.Entry
	exchange = agenttest.Exchange
	switches = agenttest.Switches
)

// rig is an installed agent with a repository, and its latest process and session.
type rig struct {
	*agenttest.Agent
	*agenttest.Client
	t    *testing.T
	cmd  *exec.Cmd
	env  []string
	repo string
	id   string
}

func install(t *testing.T, name string, s switches, env ...string) *rig {
	t.Parallel()
	r := &rig{Agent: agenttest.Install(t, name, s), t: t, repo: t.TempDir()}
	r.env = append([]string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}, env...)
	t.Cleanup(r.checkSchema)
	return r
}

// begin installs an agent and opens a session, past Anvil's banner.
func begin(t *testing.T, name string, s switches, env ...string) *rig {
	r := install(t, name, s, env...)
	r.start()
	r.open("session/new")
	if name == "anvil" {
		r.Until(says("ready"))
	}
	return r
}

// start replaces the process, and returns its answer to initialize.
func (r *rig) start(args ...string) entry {
	if r.cmd != nil {
		_ = r.cmd.Process.Kill()
	}
	r.cmd = exec.Command(r.Path, args...)
	r.cmd.Env, r.cmd.Dir = r.env, r.repo
	r.Client = agenttest.Start(r.t, r.cmd)
	return r.Call("initialize", object{"protocolVersion": 1}).Last()
}

func (r *rig) open(method string) exchange {
	x := r.Call(method, object{"sessionId": r.id, "cwd": r.repo, "mcpServers": []object{}})
	if id := x.Last().Result.SessionID; id != "" {
		r.id = id
	}
	return x
}

func (r *rig) set(id, value string) exchange {
	return r.Call("session/set_config_option", object{"sessionId": r.id, "configId": id, "value": value})
}

func (r *rig) run(steps ...script.Step) exchange { return r.Until(r.Ask(r.id, script.Run(steps...))) }

func (r *rig) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.repo, name))
	return string(content)
}

func says(text string) func(entry) bool {
	return func(e entry) bool { return strings.Contains(e.Said(), text) }
}

// outline names each frame, with a tool's status or the stop reason.
func outline(x exchange) string {
	var names []string
	for _, e := range x {
		u := e.Params.Update
		switch {
		case u.Status != "":
			names = append(names, u.Status)
		case agenttest.Asked(e):
			names = append(names, "ask")
		case e.Method != "":
			names = append(names, strings.NewReplacer("agent_", "", "_chunk", "", "_update", "").Replace(u.SessionUpdate))
		default:
			names = append(names, "="+e.Result.StopReason)
		}
	}
	return strings.Join(names, " ")
}

func settings(x exchange) string {
	var pairs []string
	for _, o := range x.Last().Result.ConfigOptions {
		pairs = append(pairs, o.ID+"="+o.CurrentValue)
	}
	return strings.Join(pairs, " ")
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contains[T ~string | ~[]byte](t *testing.T, got T, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(string(got), want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

var compileSchema = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) {
	data, err := os.ReadFile("../../../shared/spec/acp-v1.schema.json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("acp.json", document); err != nil {
		return nil, err
	}
	schemas := map[string]*jsonschema.Schema{}
	for method, name := range map[string]string{
		"session/update": "SessionNotification", "session/request_permission": "RequestPermissionRequest",
		"initialize": "InitializeResponse", "session/new": "NewSessionResponse", "session/load": "LoadSessionResponse",
		"session/set_config_option": "SetSessionConfigOptionResponse", "session/prompt": "PromptResponse",
		"session/list": "ListSessionsResponse", "elicitation/create": "CreateElicitationRequest",
		"elicitation/complete": "CompleteElicitationNotification", "$/cancel_request": "CancelRequestNotification",
	} {
		if schemas[method], err = compiler.Compile("acp.json#/$defs/" + name); err != nil {
			return nil, err
		}
	}
	return schemas, nil
})

// checkSchema validates all that the agent sent, where ACP's schema is at hand.
func (r *rig) checkSchema() {
	schemas, err := compileSchema()
	if err != nil {
		r.t.Fatal(err)
	}
	methods := map[string]string{}
	for _, e := range r.Entries(r.t, func(e entry) bool { return e.Frame != nil && e.Error == nil }) {
		if e.Direction == agenttest.In {
			if e.Method != "" {
				methods[string(e.ID)] = e.Method
			}
			continue
		}
		var frame object
		if err := json.Unmarshal(e.Frame, &frame); err != nil {
			r.t.Fatal(err)
		}
		schema, body := schemas[e.Method], frame["params"]
		if e.Method == "" {
			schema, body = schemas[methods[string(e.ID)]], frame["result"]
		}
		if schema != nil {
			if err := schema.Validate(body); err != nil {
				r.t.Errorf("%s: %v", e.Frame, err)
			}
		}
	}
}
