package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"chatbot/sessions"
)

const (
	opencodeVariable = "OPENCODE_CONFIG_CONTENT"
	// opencodeListed takes the operator's value of that variable, since we need the
	// variable itself. Opencode merges the two.
	opencodeListed = ".config/opencode/listed.json"

	// Left alone it asks for nothing, and its plan mode runs commands. Names with an
	// underscore are those of MCP tools. A subagent's requests never reach the client,
	// so its turn would hang.
	opencodeConfig = `{"agent": {
		"build": {"permission": {"*_*": "ask", "edit": "ask", "bash": "ask", "webfetch": "ask", "task": "deny"}},
		"plan": {"permission": {"*_*": "ask", "edit": "deny", "bash": "deny", "webfetch": "ask", "task": "deny"}}}}`
)

var opencode = Profile{
	Command: []string{"opencode", "acp"},
	Install: "install it with `npm install -g opencode-ai`",
	Login:   "run `opencode auth login` as the gateway's user, or set a provider's key such as ANTHROPIC_API_KEY",
	Keys:    []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"},
	Env: func(home string) []string {
		return []string{
			opencodeVariable + "=" + opencodeConfig,
			"OPENCODE_CONFIG=" + filepath.Join(home, opencodeListed),
			// A repository's own settings would override ours.
			"OPENCODE_DISABLE_PROJECT_CONFIG=1",
			"OPENCODE_DISABLE_AUTOUPDATE=1",
		}
	},
	Paths: func() (readable, writable []string) {
		return nil, []string{inHome(".local", "share", "opencode", "auth.json")}
	},
	Files:        opencodeFiles,
	SessionFiles: []string{".local/share/opencode/opencode.db", ".local/share/opencode/opencode.db-wal"},
	ModeOption:   "mode", AskValue: "build", ReadOnlyValue: "plan",
	Modes:        []string{"plan", "build"},
	Rooted:       true,
	SelfLimiting: true,
	Always:       sessions.ReachThread,
	CostSurvives: true,
}

var opencodeKept = regexp.MustCompile(`^(\$schema|model|small_model|provider|enabled_providers|disabled_providers)$`)

func opencodeFiles(l Launch) (map[string][]byte, error) {
	if path := opencodePlugins(l.Checkout); path != "" {
		return nil, fmt.Errorf("%w: remove the plugins in %s, or choose another agent", ErrRunsRepoCode, path)
	}
	listed := settings{}
	if value := os.Getenv(opencodeVariable); value != "" && slices.Contains(l.Listed, opencodeVariable) {
		if err := decodeJSONC([]byte(value), &listed); err != nil {
			return nil, fmt.Errorf("read %s: %w", opencodeVariable, err)
		}
	}
	// Rules under these could come after ours, and the last that matches holds.
	delete(listed, "agent")
	delete(listed, "mode")
	data, err := json.Marshal(listed)
	files := map[string][]byte{opencodeListed: data}
	for _, name := range []string{".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"} {
		config, unread := operatorSettings(name, decodeJSONC, opencodeKept)
		data, unwritten := json.Marshal(config)
		files[name], err = data, errors.Join(err, unread, unwritten)
	}
	return files, err
}

// opencodePlugins returns a path by which a checkout may bring plugins, or "". Opencode
// runs those as it starts, and no switch of its own stops that. What cannot be checked,
// such as a link, counts.
func opencodePlugins(checkout string) string {
	const maxConfig = 1 << 20
	for _, name := range []string{
		".opencode", ".opencode/plugin", ".opencode/plugins",
		"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc",
	} {
		path := filepath.Join(checkout, name)
		info, err := os.Lstat(path)
		if errors.Is(err, os.ErrNotExist) || err == nil && name == ".opencode" && info.IsDir() {
			continue
		}
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxConfig {
			return name
		}
		var config settings
		data, err := os.ReadFile(path)
		if err != nil || decodeJSONC(data, &config) != nil || config["plugin"] != nil || config["plugins"] != nil {
			return name
		}
	}
	return ""
}
