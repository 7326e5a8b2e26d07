package agents

import (
	"chatbot/sessions"
)

var opencode = Profile{
	Command: []string{"opencode", "acp"},
	Install: "install it with `npm install -g opencode-ai`",
	Keys:    []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"},
	Env: func(string) []string {
		const ask = `{"edit":"ask","bash":"ask","webfetch":"ask"}`
		return []string{
			// Left alone it asks for nothing, and its plan mode runs commands.
			"OPENCODE_PERMISSION=" + ask,
			`OPENCODE_CONFIG_CONTENT={"agent":{"build":{"permission":` + ask + `},` +
				`"plan":{"permission":{"edit":"deny","bash":"deny","task":"deny","webfetch":"ask"}}}}`,
			// A repository's own settings and plugins would override both.
			"OPENCODE_DISABLE_PROJECT_CONFIG=1",
			"OPENCODE_DISABLE_AUTOUPDATE=1",
		}
	},
	Paths: func() (readable, writable []string) {
		return []string{inHome(".config", "opencode")}, []string{inHome(".local", "share", "opencode", "auth.json")}
	},
	ModeOption: "mode", AskValue: "build", ReadOnlyValue: "plan",
	SelfLimiting: true,
	Always:       sessions.ReachThread,
	CostSurvives: true,
}
