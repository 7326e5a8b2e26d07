package agents

import (
	"encoding/json"
	"regexp"
	"strings"

	"chatbot/sessions"
)

var gemini = Profile{
	Command: []string{"gemini", "--acp"},
	Install: "install it with `npm install -g @google/gemini-cli`",
	Login:   "run `gemini` as the gateway's user and sign in, or set GEMINI_API_KEY",
	Keys:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_MODEL"},
	Env: func(string) []string {
		return []string{
			// It ignores the settings, hooks and policies of a folder that is not trusted.
			// There it also connects to no MCP server, and refuses autoEdit and yolo.
			"GEMINI_CLI_TRUST_WORKSPACE=false",
			// Otherwise it runs as two processes, only to give the second a larger heap.
			"GEMINI_CLI_NO_RELAUNCH=true",
		}
	},
	Paths: func() (readable, writable []string) {
		return nil, []string{inHome(".gemini", "oauth_creds.json")}
	},
	Files:        geminiFiles,
	SessionFiles: []string{".gemini/tmp/checkout/chats"},
	ModeOption:   "mode", AskValue: "default", ReadOnlyValue: "plan",
	Modes:        []string{"plan", "default", "autoEdit", "yolo"},
	NoMCP:        true,
	SelfLimiting: true,
	Always:       sessions.ReachThread,
	Read: func(chunk string, _ Moment) Reading {
		if strings.HasPrefix(chunk, "[MODE_UPDATE] ") {
			return Noise
		}
		return Speech
	},
}

var geminiKept = regexp.MustCompile(`^(model|modelConfigs|security|privacy|telemetry)$`)

func geminiFiles(Launch) (map[string][]byte, error) {
	const name = ".gemini/settings.json"
	config, err := operatorSettings(name, decodeJSONC, geminiKept)
	if err != nil {
		return nil, err
	}
	// Even an untrusted .env may name the key and the cloud project that prompts go to.
	config["advanced"] = settings{"ignoreLocalEnv": true}
	data, err := json.Marshal(config)
	return map[string][]byte{name: data}, err
}
