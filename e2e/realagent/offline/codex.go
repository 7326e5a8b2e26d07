package main

import "github.com/pelletier/go-toml/v2"

const codexConfig = `
model = "gpt-5.4"
model_provider = "mock"
model_providers.mock = {name = "mock", base_url = "` + modelURL + `/v1", wire_api = "responses", env_key = "MOCK_KEY"}
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {plugins = false, remote_plugin = false, apps = false, remote_models = false, shell_snapshot = false}
`

func setUpCodex() ([]string, error) {
	return append(inherited("CODEX_"), "MOCK_KEY=made-up"), addSettings(toml.Unmarshal, toml.Marshal, ".codex/config.toml", codexConfig)
}
