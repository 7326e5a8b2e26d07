package agents

import (
	"regexp"

	"github.com/pelletier/go-toml/v2"

	"chatbot/sessions"
)

var codex = Profile{
	Command: []string{"codex-acp"},
	Install: "install it with `npm install -g @zed-industries/codex-acp`",
	Login:   "run `codex login` as the gateway's user, or set OPENAI_API_KEY",
	Keys:    []string{"OPENAI_API_KEY", "CODEX_API_KEY"},
	Env:     func(home string) []string { return []string{"CODEX_HOME=" + home + "/.codex"} },
	Paths: func() (readable, writable []string) {
		return nil, []string{inHome(".codex", "auth.json")}
	},
	Files:        codexFiles,
	SessionFiles: []string{".codex/sessions"},
	// In this preset it runs commands in a read-only sandbox of its own, and asks for
	// all else. Our two modes differ only in the answers.
	ModeOption: "mode", AskValue: "read-only", ReadOnlyValue: "read-only",
	Modes:        []string{"read-only", "auto", "full-access"},
	SelfLimiting: true,
	Always:       sessions.ReachThread,
}

var codexKept = regexp.MustCompile(`^(model.*|.*_base_url|forced_.*|service_tier|web_search|analytics|feedback|otel)$`)

func codexFiles(l Launch) (map[string][]byte, error) {
	const name = ".codex/config.toml"
	config, err := operatorSettings(name, toml.Unmarshal, codexKept)
	if err != nil {
		return nil, err
	}
	config["approval_policy"], config["sandbox_mode"] = "on-request", "read-only"
	// It ignores the settings, rules and hooks of a project that is not trusted.
	config["projects"] = settings{l.Checkout: settings{"trust_level": "untrusted"}}
	data, err := toml.Marshal(config)
	// An "always" is saved as a rule, which would let its command write in a read-only turn.
	return map[string][]byte{name: data, ".codex/rules/default.rules": nil}, err
}
