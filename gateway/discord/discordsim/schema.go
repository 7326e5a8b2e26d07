package discordsim

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const specURL = "urn:discord-openapi"

// spec is Discord's OpenAPI document. Each request schema is compiled when first needed.
type spec struct {
	paths map[string]any

	mu       sync.Mutex // guards all below
	compiler *jsonschema.Compiler
	compiled map[string]*jsonschema.Schema
}

// loadSpec returns nil if the document, which is not ours to ship, is not beside the repository.
var loadSpec = sync.OnceValues(func() (*spec, error) {
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	raw, err := os.ReadFile(filepath.Join(root, "..", "shared", "spec", "discord-openapi.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	document, _ := parsed.(object)
	paths, _ := document["paths"].(object)
	s := &spec{paths: paths, compiler: jsonschema.NewCompiler(), compiled: map[string]*jsonschema.Schema{}}
	return s, s.compiler.AddResource(specURL, parsed)
})

// checkSchema checks that Discord has the route, and that the payload, if any, fits it.
func checkSchema(r route, payload []byte) error {
	s, err := loadSpec()
	if s == nil {
		return err
	}
	method := strings.ToLower(r.method)
	if operations, _ := s.paths[r.path].(object); operations[method] == nil {
		return fmt.Errorf("the OpenAPI document has no %s %s", r.method, r.path)
	}
	if payload == nil {
		return nil
	}
	schema, err := s.schema(specURL + "#/paths/" + url.PathEscape(strings.ReplaceAll(r.path, "/", "~1")) + "/" + method + "/requestBody/content/application~1json/schema")
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(payload))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func (s *spec) schema(location string) (schema *jsonschema.Schema, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.compiled[location] == nil {
		s.compiled[location], err = s.compiler.Compile(location)
	}
	return s.compiled[location], err
}
