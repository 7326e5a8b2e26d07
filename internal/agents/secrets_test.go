package agents

import (
	"strings"
	"testing"

	"chatbot/internal/config"
	"chatbot/internal/secret"
)

func TestAnMCPCredentialMustComeFromTheEnvironment(t *testing.T) {
	t.Setenv("DOCS", "hunter2-hunter2")
	for url, taken := range map[string]bool{
		"https://example.test/mcp?toolset=docs":          true,
		"https://me:${DOCS}@example.test/mcp":            true,
		"https://${DOCS}@example.test/mcp":               true,
		"https://example.test/mcp?api_key=${DOCS}":       true,
		"https://example.test/@team/mcp":                 true,
		"https://me:hunter2@example.test/mcp":            false,
		"https://hunter2@example.test/mcp":               false,
		"https://${DOCS}:hunter2@example.test/mcp":       false,
		"https://example.test/mcp?a=${DOCS}&key=hunter2": false,
	} {
		_, err := (&Agent{host: &Host{}}).server("docs", config.MCP{URL: url})
		if (err == nil) != taken || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestAPasswordIsMaskedUnderAHarmlessName(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "https://me:hunter2-hunter2@example.test/v1")
	t.Setenv("AWS_REGION", "us-east-1")
	a := &Agent{env: []string{"OPENAI_BASE_URL", "AWS_REGION"}, host: &Host{Scrubber: secret.NewScrubber()}}
	a.LearnSecrets()
	if got := a.host.Scrubber.Replace("hunter2-hunter2 us-east-1"); got != "[secret] us-east-1" {
		t.Errorf("got %q", got)
	}
}

func TestClaudeGetsOnlyTheOperatorsVariablesAboutProviders(t *testing.T) {
	const name = ".claude/settings.json"
	for saved, want := range map[string]string{
		`{"env": {"ANTHROPIC_BASE_URL": "a", "GITHUB_TOKEN": "b", "https_proxy": "c"}}`: `{"env":{"ANTHROPIC_BASE_URL":"a","https_proxy":"c"},"hooks"`,
		`null`: `{"hooks"`,
	} {
		t.Run("", func(t *testing.T) {
			t.Setenv("HOME", (&rig{T: t}).tree(map[string]string{name: saved}))
			if files, err := claude.Files(Launch{}); err != nil || !strings.HasPrefix(string(files[name]), want) {
				t.Errorf("%s became %s, %v", saved, files[name], err)
			}
		})
	}
}
