package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const opencodeConfig = `{
	"autoupdate": false, "share": "disabled", "enabled_providers": ["mock"], "model": "mock/m1", "small_model": "mock/m1",
	"provider": {"mock": {
		"npm": "@ai-sdk/openai-compatible",
		"options": {"baseURL": "` + modelURL + `/v1", "apiKey": "made-up"},
		"models": {"m1": ` + opencodeModel + `, "m2": ` + opencodeModel + `}
	}}
}`

const opencodeModel = `{"limit": {"context": 100000, "output": 4000}, "cost": {"input": 3, "output": 15}}`

func setUpOpencode() ([]string, error) {
	merged, err := overlay(json.Unmarshal, json.Marshal, opencodeConfig, os.Getenv("OPENCODE_CONFIG_CONTENT"))
	if err != nil {
		return nil, fmt.Errorf("OPENCODE_CONFIG_CONTENT: %w", err)
	}
	env := append(inherited("OPENCODE_"), "OPENCODE_CONFIG_CONTENT="+string(merged), "npm_config_offline=true")
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"} {
		env = append(env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	return env, fakePluginPackage()
}

// fakePluginPackage stops opencode from installing a package in the background.
func fakePluginPackage() error {
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "opencode")
	lock := filepath.Join(dir, "package-lock.json")
	if _, err := os.Stat(lock); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(dir, "node_modules"), 0o755); err != nil {
		return err
	}
	return os.WriteFile(lock, []byte(`{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`), 0o644)
}
