package agents

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"chatbot/sessions"
)

// claudeLauncher is a script of ours, by which the adapter starts Claude Code.
const claudeLauncher = ".claude/launcher"

var claude = Profile{
	Command: []string{"claude-agent-acp"},
	Install: "install it with `npm install -g @zed-industries/claude-agent-acp`",
	Login:   "run `claude-agent-acp --cli /login` as the gateway's user, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN",
	Keys:    []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"},
	Env: func(home string) []string {
		return []string{
			"CLAUDE_CODE_EXECUTABLE=" + filepath.Join(home, claudeLauncher),
			// It would keep a schedule of prompts in the checkout, unasked.
			"CLAUDE_CODE_DISABLE_CRON=1",
		}
	},
	Paths: func() (readable, writable []string) {
		return nil, []string{inHome(".claude", ".credentials.json")}
	},
	Files:        claudeFiles,
	SessionFiles: []string{".claude/projects"},
	// Our two modes differ only in the answers: newer adapters do not offer dontAsk.
	ModeOption: "mode", AskValue: "default", ReadOnlyValue: "default",
	Modes:        []string{"dontAsk", "plan", "default", "acceptEdits", "bypassPermissions"},
	Rooted:       true,
	SelfLimiting: true,
	Always:       sessions.ReachThread,
	// From then on it would answer each prompt with the text of the one before.
	RestartAfterUpset: true,
}

var (
	claudeKept = regexp.MustCompile(`^(model.*|availableModels|effortLevel|env|apiKeyHelper|aws.*|gcp.*|forceLogin.*)$`)
	// People also keep the tokens of their own tools under env, such as GITHUB_TOKEN.
	claudeKeptEnv = regexp.MustCompile(`^(ANTHROPIC|CLAUDE|AWS|AZURE|GOOGLE|GCLOUD|VERTEX|CLOUD_ML|OTEL|DISABLE|ENABLE|MAX)_|_TIMEOUT(_MS)?$|(?i:_PROXY)$`)
)

func claudeFiles(l Launch) (map[string][]byte, error) {
	const name = ".claude/settings.json"
	config, err := operatorSettings(name, decodeJSONC, claudeKept)
	if err != nil {
		return nil, err
	}
	if env, ok := config["env"].(settings); ok {
		config["env"] = matching(env, claudeKeptEnv)
	}
	// Where bypassing is so much as available, plan mode allows everything, and the
	// model may enter that mode unasked.
	if l.Mode != "bypassPermissions" {
		config["permissions"] = settings{"disableBypassPermissionsMode": "disable"}
	}
	// It would make worktrees in the checkout unasked. A hook that fails prevents that.
	config["hooks"] = json.RawMessage(`{"WorktreeCreate": [{"hooks": [{"type": "command", "command": "false"}]}]}`)
	data, err := json.Marshal(config)
	return map[string][]byte{name: data, claudeLauncher: claudeScript(l.Command)}, err
}

// claudeScript has Claude Code ignore the repository's settings, hooks and MCP servers,
// which the adapter tells it to obey. With --cli, the adapter is Claude Code itself.
func claudeScript(adapter []string) []byte {
	var quoted []string
	for _, word := range adapter {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return []byte(`#!/bin/sh
# Newer adapters start what this names, which would be this script, without end.
unset CLAUDE_CODE_EXECUTABLE
# Of two lists of sources, some versions obey the first and some the last.
previous=
for word; do
	shift
	case $previous in --setting-sources) word=user ;; esac
	case $word in --setting-sources=*) word=--setting-sources=user ;; esac
	set -- "$@" "$word"
	previous=$word
done
exec ` + strings.Join(quoted, " ") + ` --cli --setting-sources user --strict-mcp-config "$@"
`)
}
