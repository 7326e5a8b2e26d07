package discord

import (
	"encoding/json"
	"testing"

	"chatbot/gateway"
)

func TestOnlyAPrivateThreadIsSecluded(t *testing.T) {
	for kind, want := range map[string]bool{"11": false, "12": true} {
		var c channel
		if err := json.Unmarshal([]byte(`{"id":"3","parent_id":"2","guild_id":"1","type":`+kind+`}`), &c); err != nil {
			t.Fatal(err)
		}
		if got := c.origin(gateway.Person{}).Secluded; got != want {
			t.Errorf("a thread of type %s: secluded = %t", kind, got)
		}
	}
}
