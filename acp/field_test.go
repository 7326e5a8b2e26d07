package acp

import (
	"encoding/json"
	"testing"
)

// FuzzForm holds that whatever a person types into whatever an agent asks, they get
// advice, or the agent gets JSON.
func FuzzForm(f *testing.F) {
	f.Add(`{"a":{"type":"number","minimum":1}}`, "NaN")
	f.Add(`{"a":{"type":"integer"},"b":{"type":"boolean","default":true}}`, "1e3")
	f.Add(`{"a":{"type":"array","maxItems":2,"items":{"enum":["x","y"]}}}`, "x, Y")
	f.Add(`{"a":{"type":"string","format":"date","pattern":"^2"}}`, "2027-01-31")
	f.Fuzz(func(t *testing.T, properties, typed string) {
		if !json.Valid([]byte(properties)) {
			return
		}
		fields, _ := parseFields(json.RawMessage(properties), []string{"a"})
		content, err := parseForm(fields, map[string][]string{"a": {typed}})
		if _, bad := json.Marshal(content); bad != nil || err == nil && content["a"] == nil {
			t.Errorf("the answer is %v: %v", content, bad)
		}
	})
}
