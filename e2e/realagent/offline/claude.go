package main

import (
	"encoding/json"
	"time"
)

func setUpClaude() ([]string, error) {
	env := append(inherited("CLAUDE_"),
		"ANTHROPIC_BASE_URL="+modelURL, "ANTHROPIC_API_KEY=made-up", "SHELL=/bin/bash",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
		"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1",
	)
	// It would fetch this list, unless it has a recent one.
	blocklist := `{"fetchedAt": "` + time.Now().UTC().Format(time.RFC3339) + `", "plugins": []}`
	return env, addSettings(json.Unmarshal, json.Marshal, ".claude/plugins/blocklist.json", blocklist)
}
