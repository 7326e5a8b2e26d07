package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"chatbot/e2e/scriptedagent/agenttest"
)

func TestAMistakeFailsAtStartUpWithItsNameLineAndCure(t *testing.T) {
	const repo = "[repos.demo]\npath = \"demo\"\n"
	w := newWorld(t, setup{})
	env := w.env
	for _, c := range []struct {
		config string
		args   []string
		env    []string
		want   []string
	}{
		{config: repo + "[acces]\n", want: []string{"chatbot.toml:3", "acces", "did you mean access"}},
		{config: repo + "[access]\nusers = [\n  \"slack:U1\",\n  \"slack:C1\",\n]", want: []string{"chatbot.toml:6", "slack:C1 is a channel"}},
		{config: "\n[repos.demo]\npath = \"missing\"", want: []string{"chatbot.toml:3", "repos.demo.path", "missing"}},
		{config: "[repos.demo]\nurl = \"https://me:hunter2-hunter2@nowhere.test/x.git\"", want: []string{"chatbot.toml:2", "nowhere.test", "¬hunter2"}},
		{config: repo + "[agents.anvil]\nenv = [\"SLACK_BOT_TOKEN\"]", want: []string{"chatbot.toml:4", "gateway's own secret"}},
		{config: repo + "[agents.other]\ncommand = [\"sh\"]\nsandbox = \"off\"", want: []string{"chatbot.toml:3", `permission_mode = "ask"`}},
		{config: repo, args: []string{"--allow", "ada"}, want: []string{"--allow", "slack:U123"}},
		{config: repo, args: []string{"--agent", "nonesuch --acp"}, want: []string{"--agent", "nonesuch"}},
		{config: repo, args: []string{"--config", "typo.toml"}, want: []string{"typo.toml"}},
		{config: "", want: []string{"--repo"}},
		{config: repo, env: []string{"PATH=/usr/bin:/bin"}, want: []string{"anvil", "brew install"}},
		{config: repo, env: []string{"SLACK_BOT_TOKEN=", "SLACK_APP_TOKEN="}, want: []string{"no platform", "DISCORD_BOT_TOKEN"}},
		{config: repo, env: []string{"SLACK_APP_TOKEN="}, want: []string{"SLACK_APP_TOKEN"}},
		{config: repo, env: []string{"SLACK_BOT_TOKEN=xoxb-wrong-secret"}, want: []string{"SLACK_BOT_TOKEN", "¬wrong-secret"}},
		{config: repo, env: []string{"REDIS_URL=localhost"}, want: []string{"REDIS_URL", "redis://"}},
	} {
		w.write("chatbot.toml", c.config)
		w.env = slices.Concat(env, c.env)
		out, err := w.command(append([]string{"serve"}, c.args...)...).CombinedOutput()
		equal(w, c.want[0]+" fails", err != nil, true)
		w.has(string(out), c.want...)
	}
}

func TestASecondGatewayOnOneStateDirectoryIsRefused(t *testing.T) {
	w := start(t, setup{})
	w.awaitLog(w.launch("serve"), "another chatbot is running")
	w.answer(w.ask().Thread, 1)
}

func TestManifestAndVersion(t *testing.T) {
	w := newWorld(t, setup{})
	manifest := w.cli("manifest", "Slack")
	equal(w, "the manifest is JSON", json.Valid([]byte(manifest)), true)
	w.has(manifest, "/anvil", "socket_mode_enabled")
	w.has(w.cli("manifest", "discord"), "https://discord.com/oauth2/authorize")
	w.has(w.cli("version"), "chatbot version ")
	equal(w, "--version", w.cli("--version"), w.cli("version"))
}

func TestChatShowsTheWholeLoopWithNoAccount(t *testing.T) {
	w := newWorld(t, setup{})
	w.env = w.env[slices.IndexFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "PATH=") }):]
	chat := w.command("chat", "--agent", "demo")
	chat.Dir, chat.Stdin = w.repo, strings.NewReader("Where are pelicans counted?\n1\n!diff\n")
	out, err := chat.CombinedOutput()
	equal(w, "error", err, nil)
	w.has(string(out), "no model", "README.md:1", "Permission", "chose", "1 file changed", "diff --git", "¬\x1b")
	equal(w, "the operator's checkout", w.git(w.repo, "status", "--porcelain"), "")
}

// Once any code can run a template, the linker keeps every method of every library,
// which adds 16 MB to the program and 10 to its memory. One call to cobra is enough.
func TestTheProgramRunsNoTemplates(t *testing.T) {
	t.Parallel()
	program, err := os.ReadFile(agenttest.Build(t, "chatbot/cmd/chatbot", agenttest.RaceFlags()...))
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(program, []byte("text/template.(*state).evalField")) {
		t.Error("text/template is linked in: go build -ldflags=-dumpdep ./cmd/chatbot shows by what")
	}
}
