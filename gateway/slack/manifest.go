package slack

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
)

//go:embed manifest.json
var manifest string

// Manifest is the app's definition, ready to paste into Slack's "Create New App".
func Manifest() string { return manifest }

// Guide tells an operator how to create the app, by a link that holds the manifest.
func Guide() string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(manifest)) // it is ours, and tested
	query := strings.NewReplacer("+", "%20", "%3A", ":", "%2C", ",").Replace(url.QueryEscape(compact.String()))
	return `1. Open this link, pick your workspace and create the app:

https://api.slack.com/apps?new_app=1&manifest_json=` + query + `

2. Under Basic Information, App-Level Tokens, generate a token with the scope
   connections:write. That is SLACK_APP_TOKEN (xapp-…).
3. Under OAuth & Permissions, install the app. That shows SLACK_BOT_TOKEN (xoxb-…).`
}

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
