package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// opencodeConfig leaves permissions alone: they are for the gateway to set.
const opencodeConfig = `{
	"autoupdate": false, "share": "disabled", "enabled_providers": ["mock"], "model": "mock/m1", "small_model": "mock/m1",
	"provider": {"mock": {
		"npm": "@ai-sdk/openai-compatible",
		"options": {"baseURL": "http://` + modelAddress + `/v1", "apiKey": "made-up"},
		"models": {"m1": {"limit": {"context": 100000, "output": 4000}}, "m2": {"limit": {"context": 100000, "output": 4000}}}
	}}
}`

func setUpOpencode() ([]string, error) {
	// The caller's own top-level keys are added to ours.
	var config map[string]json.RawMessage
	for _, layer := range []string{opencodeConfig, cmp.Or(os.Getenv("OPENCODE_CONFIG_CONTENT"), "{}")} {
		if err := json.Unmarshal([]byte(layer), &config); err != nil {
			return nil, fmt.Errorf("OPENCODE_CONFIG_CONTENT: %w", err)
		}
	}
	merged, err := json.Marshal(config)
	if err != nil {
		return nil, err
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
