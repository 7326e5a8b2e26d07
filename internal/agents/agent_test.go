package agents

import (
	"fmt"
	"testing"
	"time"

	"chatbot/internal/config"
	"chatbot/internal/sandbox"
	"chatbot/sessions"
)

func TestTheModeOfATurn(t *testing.T) {
	sandboxed := Host{Sandbox: new(sandbox.Sandbox)}
	for _, c := range []struct {
		profile, choice string
		host            Host
		want            string // for an asker who has an approver, then for one who has none
	}{
		{"anvil", "", Host{}, "readOnly readOnly"},
		{"anvil", "", sandboxed, "default readOnly"},
		{"anvil", "", Host{Attended: true}, "default readOnly"},
		{"anvil", "Read Only", sandboxed, "readOnly readOnly"},
		{"anvil", "ASK", Host{}, "default readOnly"},
		{"anvil", "acceptEdits", Host{}, "acceptEdits readOnly"},
		{"anvil", "readonyl", sandboxed, "error"},
		{"opencode", "", Host{}, "plan plan"},
		{"opencode", "ask", Host{}, "build plan"},
		{"plain", "", Host{}, "error"},
		{"plain", "read-only", Host{}, "error"},
		{"plain", "yolo", sandboxed, "error"},
	} {
		a, got := &Agent{Name: "a", host: &c.host}, "error"
		if _, err := a.configure(config.Agent{Profile: c.profile, Command: []string{"sh"}, Options: map[string]string{permissionMode: c.choice}}); err == nil {
			trusted, _ := a.ModeFor(true, sessions.Settings{})
			other, _ := a.ModeFor(false, sessions.Settings{})
			got = a.modeValue(trusted) + " " + a.modeValue(other)
		}
		if got != c.want {
			t.Errorf("%s with %q on %+v: got %s, want %s", c.profile, c.choice, c.host, got, c.want)
		}
	}
}

func TestAKnownProgramGetsItsProfileUnderAnyName(t *testing.T) {
	for _, command := range [][]string{{"/opt/bin/anvil"}, {"npx", "-y", "@brokkai/anvil@latest"}, {"brokk-anvil"}} {
		if findProfile("ours", config.Agent{Command: command}) != &anvil {
			t.Errorf("%v is not taken for Anvil", command)
		}
	}
}

func TestAnvilsNoticesAreDroppedOnlyWhereTheyCanOccur(t *testing.T) {
	late := Moment{SinceOpen: time.Minute}
	for _, chunk := range []string{"Anvil is ready.", "Cancelled.\n", "No model is ready yet."} {
		if got := readAnvil(chunk, late); got != Speech {
			t.Errorf("the model's own %q is read as %v", chunk, got)
		}
	}
}

func TestAnvilsEditsArePreviewedWholeOrNotAtAll(t *testing.T) {
	for input, want := range map[string]string{
		`{"file_path":"a","old_string":"x","new_string":"y"}`:                                                   "[{a x y}]",
		`{"file_path":"a","edits":[{"old_string":"x","new_string":"y"},{"old_string":"p","replace_all":true}]}`: "[{a x y} {a (every occurrence) p }]",
		`{"file_path":"a","content":"x","mode":"0777"}`:                                                         "[]",
		`"not an object"`: "[]",
	} {
		if got := fmt.Sprint(anvilDiffs([]byte(input))); got != want {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
}
