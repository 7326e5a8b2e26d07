package slack

import (
	_ "embed"
	"encoding/json"
	"fmt"
)

//go:embed manifest.json
var manifest string

// Manifest is the app's definition, ready to paste into Slack's "Create New App".
func Manifest() string { return manifest }

// manifestScopes lists the scopes that every installation needs.
func manifestScopes() ([]string, error) {
	var app struct {
		OAuth struct {
			Scopes struct {
				Bot []string `json:"bot"`
			} `json:"scopes"`
		} `json:"oauth_config"`
	}
	if err := json.Unmarshal([]byte(manifest), &app); err != nil {
		return nil, fmt.Errorf("read the Slack manifest: %w", err)
	}
	return app.OAuth.Scopes.Bot, nil
}
