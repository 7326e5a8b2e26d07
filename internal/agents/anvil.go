package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"chatbot/acp"
	"chatbot/sessions"
)

var anvil = Profile{
	Command: []string{"anvil"},
	Install: "install it with `brew install brokkai/tap/anvil`, `npm install -g @brokkai/anvil` or `uv tool install brokk-anvil`",
	Login:   "run `codex login` as the gateway's user, or set a provider's key such as OPENROUTER_API_KEY",
	Keys:    []string{"OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "KIMI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"},
	Env: func(home string) []string {
		return []string{
			// Sessions and remembered approvals belong to the thread, and those that
			// came with the checkout count for nothing.
			"BROKK_SESSION_STORAGE_ROOT=" + home,
			// Its own default is auto, in which a model approves for the user.
			"BROKK_ACP_PERMISSION_MODE=readOnly",
			"BROKK_CONFIG_HOME=" + anvilConfigHome(),
		}
	},
	Paths: func() (readable, writable []string) {
		return []string{anvilConfigHome()}, []string{inHome(".codex", "auth.json")}
	},
	SessionFiles: []string{".brokk"},
	ModeOption:   "permission_mode", AskValue: "default", ReadOnlyValue: "readOnly",
	Modes:        []string{"readOnly", "default", "acceptEdits", "auto", "bypassPermissions"},
	SelfLimiting: true, WritesCheckout: true,
	Always:  sessions.ReachThread,
	Read:    readAnvil,
	Failure: anvilFailure,

	Commands:    []string{"context", "compact"},
	ListsModels: true,

	Diffs: anvilDiffs,
}

func anvilConfigHome() string {
	dir, _ := os.UserConfigDir()
	return cmp.Or(os.Getenv("BROKK_CONFIG_HOME"), filepath.Join(dir, "brokk"))
}

// bannerWindow is ample for a banner that a timer sends 150 ms after a session opens.
const bannerWindow = 5 * time.Second

func readAnvil(chunk string, at Moment) Reading {
	startsWith := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(chunk, prefix) {
				return true
			}
		}
		return false
	}
	switch {
	case at.SinceOpen < bannerWindow && startsWith("Anvil is ready.", "Anvil found a working model setup", "Checking model providers"):
		return Noise
	case at.Cancelled && chunk == "Cancelled.\n":
		return Noise
	case at.First && startsWith("No model is ready yet.", "Prompt blocked by plugin hook:"):
		return Excuse
	case startsWith("\n**Error:** "):
		return Complaint
	default:
		return Speech
	}
}

func anvilFailure(meta json.RawMessage) string {
	var m struct {
		Anvil struct{ TurnFailure *struct{ Message string } }
	}
	if json.Unmarshal(meta, &m) != nil || m.Anvil.TurnFailure == nil {
		return ""
	}
	return cmp.Or(m.Anvil.TurnFailure.Message, "no reason given")
}

// anvilDiffs exists because Anvil sends no diff before an edit is approved. It
// declines any input that a diff would not show in full.
func anvilDiffs(input json.RawMessage) (diffs []acp.Diff) {
	type edit struct {
		Old string `json:"old_string"`
		New string `json:"new_string"`
		All bool   `json:"replace_all"`
	}
	var in struct {
		Path    string  `json:"file_path"`
		Content *string `json:"content"`
		Edits   []edit  `json:"edits"`
		edit
	}
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&in) != nil || in.Path == "" {
		return nil
	}
	if in.Content != nil {
		diffs = append(diffs, acp.Diff{Path: in.Path + " (the whole file is replaced)", New: *in.Content})
	}
	for _, e := range append(in.Edits, in.edit) {
		if e.All {
			diffs = append(diffs, acp.Diff{Path: in.Path + " (every occurrence)", Old: e.Old, New: e.New})
		} else if e != (edit{}) {
			diffs = append(diffs, acp.Diff{Path: in.Path, Old: e.Old, New: e.New})
		}
	}
	return diffs
}
