package main

import "encoding/json"

const geminiSettings = `{
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"telemetry": {"enabled": false}, "privacy": {"usageStatisticsEnabled": false},
	"security": {"auth": {"selectedType": "gemini-api-key"}},
	"model": {"name": "gemini-2.5-pro"}, "tools": {"useRipgrep": false}
}`

func setUpGemini() ([]string, error) {
	env := append(inherited("GEMINI_"), "GEMINI_API_KEY=made-up", "GOOGLE_GEMINI_BASE_URL="+modelURL)
	return env, addSettings(json.Unmarshal, json.Marshal, ".gemini/settings.json", geminiSettings)
}
