package config

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/gateway/discord"
	"chatbot/gateway/slack"
	"chatbot/internal/ids"
)

var parsers = IDParsers{"slack": slack.ParseID, "discord": discord.ParseID}

func load(t *testing.T, text string, flags Flags) (*Config, error) {
	t.Helper()
	flags.Config = filepath.Join(t.TempDir(), "chatbot.toml")
	if err := os.WriteFile(flags.Config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(flags)
	if err == nil {
		_, err = c.Policy(parsers)
	}
	return c, err
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	t.Setenv("HOME", "/home/é")
	c, err := load(t, "\ufeffState_Dir = '~/state'\r\n[repos.demo]\r\npath = 'src/café'\r\n[limits]\r\nturn_timeout = '2 H'\r\nmax_disk_gb = 2\r\n"+
		"[access]\r\nusers = ['Slack:u123 ', '<@U456|bob>', 'discord:<@&7>']\r\n", Flags{Allow: []string{"101"}})
	if err != nil {
		t.Fatal(err)
	}
	policy, _ := c.Policy(parsers)
	if want := []ids.User{"slack:U123", "slack:U456", "discord:101"}; !slices.Equal(policy.Users.Users, want) || policy.Users.Groups[0] != "discord:role:7" {
		t.Errorf("users = %v", policy.Users)
	}
	if repo := c.Repos["demo"]; c.StateDir != "/home/é/state" || repo.Path != filepath.Join(filepath.Dir(c.File()), "src/café") || repo.Agent != "anvil" {
		t.Errorf("state_dir = %s, repo = %+v", c.StateDir, repo)
	}
	if c.Limits.TurnTimeout.Duration != 2*time.Hour || c.Limits.MaxDiskGB != 2 || c.Limits.MaxAgents != 16 {
		t.Errorf("limits = %+v", c.Limits)
	}
}

func TestErrorsNameTheLineAndTheCure(t *testing.T) {
	for text, want := range map[string]string{
		"\nslack_bot_token = 'xoxb-secret'":                 `:2: unknown key slack_bot_token: secrets come from the environment`,
		"[repos.a]\npath = '.'\nbrnach = 'x'":               `:3: unknown key repos.a.brnach: did you mean branch\?`,
		"[limits]\nspeed = 1":                               `:2: .* the keys there are max_agents, `,
		"[access]\nusers = 'slack:U1'":                      `:2: access.users: must be a list`,
		"[limits]\nmax_agents = '4'":                        `:2: limits.max_agents: must be a whole number`,
		"[limits]\nspare_agents = 'no'":                     `:2: limits.spare_agents: must be true or false`,
		"[access]\nlisten = ':9090'":                        `:2: .*move it to the top of the file`,
		"max_agents = 4":                                    `:1: .*move it under \[limits\]`,
		"[access]\nbranch = 'main'":                         `:2: .*move it under \[repos.<name>\]`,
		"listen = '9090'":                                   `:1: listen: .*"127.0.0.1:9090"`,
		"[budgets]\nuser_cost = inf":                        `:2: budgets.user_cost: must be 0, for no cap`,
		"[repos.a]\npath = /srv/a":                          `:2: .*put text in quotes`,
		"[limits]\nmax_agents = 0":                          `:2: limits.max_agents: must be 1 or more`,
		"[limits]\nturn_timeout = 'soon'":                   `:2: .*not a length of time`,
		"[limits]\nturn_timeout = 30":                       `:2: .*length of time`,
		"state_dir = “/srv”":                                `:1: .*curly quotes`,
		"\xff\xfe\n\x00s\x00=\x001\x00":                     `:2: unknown key s:`,
		"[access]\nusers = []\nUsers = []":                  `:3: access.Users is also set at .*:2: keep one`,
		"[repos.a]\n":                                       `:1: repos.a: give either a path or a url`,
		"[repos.'a b']\npath = '.'":                         `:1: .*a name is`,
		"[agents.a]\n[agents.b]\n[repos.r]\npath = '.'":     `:3: repos.r.agent: name one of the agents \(a, b\)`,
		"[agents.a]\nsandbox = 'no'":                        `:2: agents.a.sandbox: write "auto" or "off"`,
		"[repos.a]\npath = '.'\nchannels = [\n'slack:U1']":  `:4: repos.a.channels: slack:U1 is not a channel`,
		"[access]\nadmins = ['teams:1']":                    `:2: access.admins: .*discord: or slack:`,
		"[access]\nusers = ['xoxb-secret-pasted-by-error']": `:2: access.users: `,
	} {
		_, err := load(t, text, Flags{})
		if err == nil || !regexp.MustCompile(`chatbot.toml`+want).MatchString(err.Error()) || strings.Contains(err.Error(), "xoxb-secret") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFlagsStandInForTheFile(t *testing.T) {
	const text = "[agents.opencode.options]\nmodel = 'm'\n[repos.a]\npath = '/srv/a'\nchannels = ['slack:C1']\n[repos.b]\npath = '/srv/b'"
	c, err := load(t, text, Flags{Repo: "/srv/a/", Agent: "'/opt/my tools/opencode' acp"})
	if err != nil {
		t.Fatal(err)
	}
	if len(c.Repos) != 1 || len(c.Repos["a"].Channels) != 1 {
		t.Errorf("the flag should pick the repo and leave it tied: %+v", c.Repos)
	}
	if agent := c.Agents[c.Repos["a"].Agent]; !slices.Equal(agent.Command, []string{"/opt/my tools/opencode", "acp"}) || agent.Options["model"] != "m" {
		t.Errorf("agent = %+v", agent)
	}
	if c, err = load(t, "", Flags{Repo: "git@example.test:team/web.git", Agent: "demo"}); err != nil || c.Repos["web"].URL == "" || c.Repos["web"].Agent != "demo" {
		t.Errorf("repos = %+v, %v", c.Repos, err)
	}
}

// TestTheManualMatchesTheCode loads every sample in the docs, and looks for every key there.
func TestTheManualMatchesTheCode(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	samples := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, sample := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(text, -1) {
			samples++
			if _, err := load(t, string(sample[1]), Flags{}); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	reference, err := os.ReadFile("../../docs/configuration.md")
	if err != nil || samples == 0 {
		t.Fatalf("%d samples, %v", samples, err)
	}
	for _, table := range [][]string{
		nil, {"agents", "x"}, {"agents", "x", "mcp", "x"}, {"repos", "x"}, {"commands", "x"}, {"access"}, {"limits"}, {"budgets"}, {"retention"},
	} {
		for _, key := range keysOf(typeAt(table)) {
			if !regexp.MustCompile("`" + key + "`|### `\\[" + key).Match(reference) {
				t.Errorf("docs/configuration.md lacks %s in %v", key, table)
			}
		}
	}
}

func TestAnotherSpellingDoesNotUntieARepo(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(dir, dir+"/link"); err != nil {
		t.Fatal(err)
	}
	for flag, source := range map[string]string{
		dir:                         "path = '" + dir + "/link'",
		"git@Example.test:team/web": "url = 'https://me:pw@example.test/team/web.git'",
	} {
		if c, err := load(t, "[repos.a]\nchannels = ['slack:C1']\n"+source, Flags{Repo: flag}); err != nil || len(c.Repos["a"].Channels) != 1 {
			t.Errorf("--repo %s: %+v, %v", flag, c, err)
		}
	}
}

func TestWhatMayBeSomeoneElsesIsNotTakenUnasked(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", filepath.Join(t.TempDir(), "me"))
	t.Setenv("XDG_CONFIG_HOME", "")
	if _, err := Load(Flags{Repo: "~/.."}); err == nil || !strings.Contains(err.Error(), "home directory") {
		t.Errorf("a folder that holds the home directory: %v", err)
	}
	if err := errors.Join(os.Mkdir(".git", 0o700), os.Mkdir("docs", 0o700), os.WriteFile("docs/"+defaultFile, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Chdir("docs")
	if _, err := Load(Flags{}); err == nil || !strings.Contains(err.Error(), "--config") {
		t.Errorf("a config in a clone: %v", err)
	}
}
