// Package acptest checks what an ACP client sends against the protocol's published JSON schema.
package acptest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Direction says who sent a Frame.
type Direction string

// The two directions.
const (
	ToAgent  Direction = "client_to_agent"
	ToClient Direction = "agent_to_client"
)

// Frame is one message of a connection.
type Frame struct {
	Direction Direction       `json:"direction"`
	Message   json.RawMessage `json:"message"`
}

// Schema validates frames. A nil Schema accepts everything.
type Schema struct {
	// The definitions of what a client may send, by method.
	requests, notifications, results byMethod
	failure                          *jsonschema.Schema
}

// Validator returns the schema in ../shared/spec, seen from the module's root. The schema is not ours to ship:
// where it is absent, Validator says so in the test's log and returns nil.
func Validator(t testing.TB) *Schema {
	t.Helper()
	s, err := load()
	if errors.Is(err, fs.ErrNotExist) {
		t.Logf("ACP frames are not validated: %v", err)
		return nil
	}
	if err != nil {
		t.Fatalf("load the ACP schema: %v", err)
	}
	return s
}

// startDir is taken before any test can change directory.
var startDir, _ = os.Getwd()

var load = sync.OnceValues(func() (*Schema, error) {
	root := startDir
	for root != filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
		root = filepath.Dir(root)
	}
	return compile(filepath.Join(root, "..", "shared", "spec"))
})

// setModel describes a method of an earlier draft, which neither schema has any more, as Gemini CLI reads it.
const setModel = `{"type":"object","required":["sessionId","modelId"],"additionalProperties":false,
	"properties":{"sessionId":{"type":"string"},"modelId":{"type":"string"}}}`

// compile takes each method from the stable schema if that has it, and otherwise from the unstable one.
func compile(dir string) (*Schema, error) {
	s := &Schema{requests: byMethod{}, notifications: byMethod{}, results: byMethod{}}
	compiler := jsonschema.NewCompiler()
	stable := filepath.Join(dir, "acp-v1.schema.json")
	for _, path := range []string{stable, filepath.Join(dir, "acp-v1.unstable.schema.json")} {
		if err := s.add(compiler, path); err != nil {
			return nil, err
		}
	}
	draft, err := jsonschema.UnmarshalJSON(strings.NewReader(setModel))
	if err == nil {
		err = compiler.AddResource("set_model.json", draft)
	}
	if err == nil {
		s.requests["session/set_model"], err = compiler.Compile("set_model.json")
	}
	if err == nil {
		s.failure, err = compiler.Compile(stable + "#/$defs/Error")
	}
	return s, err
}

type byMethod = map[string]*jsonschema.Schema

// add takes the methods that s lacks from a schema file.
func (s *Schema) add(compiler *jsonschema.Compiler, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var index struct {
		Defs map[string]struct {
			Method string `json:"x-method"`
			Side   string `json:"x-side"` // who handles the method
		} `json:"$defs"`
	}
	if err := json.Unmarshal(data, &index); err != nil {
		return err
	}
	for name, def := range index.Defs {
		var table byMethod
		switch {
		case def.Side == "agent" && strings.HasSuffix(name, "Request"):
			table = s.requests
		case def.Side == "client" && strings.HasSuffix(name, "Response"):
			table = s.results
		case def.Method != "" && def.Side != "client" && strings.HasSuffix(name, "Notification"):
			table = s.notifications
		default:
			continue
		}
		if table[def.Method] != nil {
			continue
		}
		if table[def.Method], err = compiler.Compile(path + "#/$defs/" + name); err != nil {
			return err
		}
	}
	return nil
}

type envelope struct {
	Version                   string `json:"jsonrpc"`
	Method                    string
	ID, Params, Result, Error json.RawMessage
}

// Check validates each frame to the agent against the definition for its method, and returns all faults. It takes
// both directions in order: the agent's requests say what a response answers, and that it is the only answer.
func (s *Schema) Check(frames []Frame) error {
	if s == nil {
		return nil
	}
	var faults []error
	asked := map[string]string{} // the method of each open request from the agent, by id
	for i, f := range frames {
		var m envelope
		err := json.Unmarshal(f.Message, &m)
		switch {
		case f.Direction == ToClient:
			if m.Method != "" && m.ID != nil {
				asked[string(m.ID)] = m.Method
			}
			continue
		case f.Direction != ToAgent:
			err = fmt.Errorf("unknown direction %q", f.Direction)
		case err == nil:
			err = s.check(m, asked)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("frame %d, %.300s: %w", i, f.Message, err))
		}
	}
	return errors.Join(faults...)
}

func (s *Schema) check(m envelope, asked map[string]string) error {
	switch {
	case m.Version != "2.0":
		return errors.New(`jsonrpc is not "2.0"`)
	case m.Method != "" && m.ID != nil:
		return validate(s.requests[m.Method], m.Params)
	case m.Method != "":
		return validate(s.notifications[m.Method], m.Params)
	}
	method, open := asked[string(m.ID)]
	delete(asked, string(m.ID))
	switch {
	case !open:
		return errors.New("answers no open request")
	case (m.Result == nil) == (m.Error == nil):
		return errors.New("needs either a result or an error")
	case m.Error != nil:
		return validate(s.failure, m.Error)
	default:
		return validate(s.results[method], m.Result)
	}
}

func validate(definition *jsonschema.Schema, value json.RawMessage) error {
	if definition == nil {
		return errors.New("not a message that a client may send")
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return fmt.Errorf("read its payload: %w", err)
	}
	return definition.Validate(instance)
}
