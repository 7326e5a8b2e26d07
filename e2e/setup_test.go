package e2e

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
)

const (
	userConfig  = "home/.config/chatbot/chatbot.toml"
	userSecrets = "home/.config/chatbot/chatbot.secrets"
)

// fromNothing takes the config and the tokens away.
func (w *world) fromNothing() {
	w.must(os.Remove(filepath.Join(w.dir, "chatbot.toml")))
	w.env = slices.DeleteFunc(w.env, func(v string) bool { return slices.Contains(w.Env(), v) })
}

func (w *world) read(name string) string {
	data, err := os.ReadFile(filepath.Join(w.dir, name))
	w.must(err)
	return string(data)
}

// refuses runs a command that must fail, with some more variables.
func (w *world) refuses(env []string, args ...string) string {
	w.Helper()
	cmd := w.command(args...)
	cmd.Env = slices.Concat(cmd.Env, env)
	out, err := cmd.CombinedOutput()
	equal(w, strings.Join(args, " ")+" fails", err != nil, true)
	return string(out)
}

func TestFromNothingInitDoctorAndServeLeadToAnAnswer(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]setup{"slack": {sandboxed: true}, "discord": {sandboxed: true, discord: true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, s)
			w.fromNothing()
			_, token, _ := strings.Cut(w.Env()[0], "=")
			cmd := w.command("init", "--allow", string(w.ada))
			cmd.Dir, cmd.Env = w.repo, slices.Concat(w.env, w.Env(), []string{"GITHUB_TOKEN=for-another-program"})
			out, err := cmd.CombinedOutput()
			equal(w, "init's error", err, nil)
			w.has(string(out), "Repository: demo", "Agent: anvil", "signed in as @anvil", "chatbot doctor\n", "¬"+token)
			w.has(w.read(userSecrets), token, "¬GITHUB_TOKEN")
			equal(w, "the checkout", w.git(w.repo, "status", "--porcelain"), "")

			// The scripted agent keeps a log. An operator who lends all of ~/.config lends no secret.
			lent := "[agents.anvil]\nreadable = ['~/.config']\nwritable = ['" + w.agent.Dir + "']\n"
			w.write(userConfig, strings.Replace(w.read(userConfig), "[agents.anvil]\n", lent, 1))
			w.has(w.cli("doctor"), "is Ada", "starts in the sandbox", "its mode is ask", "0 to note, 0 failed", "¬"+token)
			if _, err := os.Stat(filepath.Join(w.dir, "home/.local")); err == nil {
				w.Error("doctor made the state directory")
			}

			w.serve()
			w.write("home/.config/lent", "lent to the agent")
			look := w.ask(script.Say("Token "+token+". "), script.Read(filepath.Join(w.dir, "home/.config/lent")), script.Read(filepath.Join(w.dir, userSecrets)))
			w.has(w.answer(look.Thread, 1).Body, "Token [secret]", "lent to the agent", "¬_TOKEN")
			w.has(w.cli("doctor"), "0 failed")
			w.has(w.followUp(look.Thread, script.Say("Still here.")).Body, "Still here.")
			starts := w.agent.AwaitN(w.T, "a spare agent", 4, agenttest.Received("initialize"))
			equal(w, "agents started by two doctors, one thread and its spare", len(starts), 4)
		})
	}
}

func TestInitKeepsWhatIsThereAndWritesNothingThatIsWrong(t *testing.T) {
	w := newWorld(t, setup{})
	w.fromNothing()
	args := []string{"init", "--repo", "demo", "--allow", "<@" + strings.ToLower(string(w.ada))[len("slack:"):] + "|Ada L>," + string(w.general)}
	w.has(w.refuses(nil, args...), "no tokens", "DISCORD_BOT_TOKEN")
	w.has(w.refuses(append(w.Env(), "SLACK_BOT_TOKEN=xoxb-wrong-secret"), args...), "SLACK_BOT_TOKEN", "invalid_auth", "¬wrong-secret")
	w.has(w.refuses(w.Env(), append(args, "--config", "demo/deep/chatbot.toml")...), "git checkout")
	w.must(os.Symlink(filepath.Dir(w.write("demo/dotfiles/x", "")), filepath.Join(w.dir, "linked")))
	w.has(w.refuses(append(w.Env(), "XDG_CONFIG_HOME="+w.dir+"/linked"), args...), "git checkout")
	w.has(w.refuses(w.Env(), "init", "--repo", "demo"), "--allow", "Copy member ID")
	if _, err := os.Stat(filepath.Join(w.dir, "home/.config")); err == nil {
		w.Error("an init that failed wrote something")
	}

	w.write(userSecrets, "GITHUB_TOKEN=kept-from-before\n")
	w.has(w.refuses(w.Env(), args...), "is there already", "--force")
	w.env = append(w.env, "SLACK_BOT_TOKEN="+slacksim.AppToken+"\n", "SLACK_APP_TOKEN="+slacksim.BotToken)
	w.has(w.cli(append(args, "--force")...), "swapped", "SLACK_BOT_TOKEN in this environment differs")
	w.has(w.read(userSecrets), "SLACK_BOT_TOKEN="+slacksim.BotToken+"\n", "GITHUB_TOKEN=kept-from-before")
	w.has(w.read(userConfig), "users = ['"+string(w.ada)+"']", "channels = ['"+string(w.general)+"']", "path = '"+w.repo+"'")
	info, err := os.Stat(filepath.Join(w.dir, userSecrets))
	w.must(err)
	equal(w, "the secrets' mode", info.Mode(), fs.FileMode(0o600))

	w.has(w.refuses(nil, "serve"), "are swapped") // the environment wins
	w.must(os.Chmod(filepath.Join(w.dir, userSecrets), 0o640))
	w.has(w.refuses(w.Env(), "serve"), "chmod 600")
}

func TestTheGuidedFormAsksAgainForAWrongTokenAndShowsNone(t *testing.T) {
	w := newWorld(t, setup{})
	w.fromNothing()
	cmd := w.command("init")
	cmd.Dir = w.repo
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	w.must(err)
	screen, copied := new(process), make(chan struct{})
	go func() {
		_, _ = io.Copy(screen, terminal)
		close(copied)
	}()
	defer func() {
		_ = cmd.Process.Kill()
		<-copied
		_ = terminal.Close()
	}()
	for _, step := range [][2]string{
		{"Which repository", ""},
		{"Which agent", "Demo"},
		{"Where will people ask", ""},
		{"Paste SLACK_APP_TOKEN", slacksim.AppToken},
		{"Paste SLACK_BOT_TOKEN", "xoxb-wrong-secret"},
		{"Paste SLACK_APP_TOKEN", ""},
		{"Paste SLACK_BOT_TOKEN", slacksim.BotToken},
		{"Who may use", string(w.ada)},
	} {
		simtest.Await(t, screen, step[0], func() bool {
			log := screen.log()
			return strings.Contains(log[max(strings.LastIndex(log, "Paste"), 0):], step[0]) && strings.HasSuffix(log, "> ")
		})
		_, err := io.WriteString(terminal, step[1]+"\r")
		w.must(err)
	}
	w.awaitLog(screen, "chatbot serve")
	w.must(cmd.Wait())
	w.has(screen.log(), "https://api.slack.com/apps?new_app=1&manifest_json=%7B", "invalid_auth", "¬-secret")
	w.has(w.read(userSecrets), slacksim.AppToken, slacksim.BotToken)
}

func TestDoctorGoesOnAfterEachFailureAndGivesItsCure(t *testing.T) {
	w := newWorld(t, setup{switches: agenttest.Switches{NoModel: true}})
	outside := w.slack.AddChannelWith("outside", slacksim.ChannelOptions{WithoutBot: true})
	w.write("chatbot.secrets", "REDIS_URL=redis://:hunter2-hunter2@/0\n")
	w.write("chatbot.toml", `state_dir = "chatbot.secrets/state"
[agents.anvil]
sandbox = "off"
options = { behavior_mode = "LOOSE", colour = "red" }
[agents.broken]
command = ["sh", "-c", "echo no libfoo >&2; exit 3"]
sandbox = "off"
options = { permission_mode = "ask" }
[agents.gemini]
command = ["nonesuch"]
sandbox = "off" # or the count of failures would depend on bubblewrap
[repos]
a = { path = "missing", agent = "anvil" }
b = { path = "demo", agent = "broken" }
c = { path = "demo", agent = "gemini" }
[access]
channels = ["`+string(outside)+`"]`)
	w.has(w.refuses([]string{"SLACK_APP_TOKEN=xapp-wrong-secret"}, "doctor"),
		"chmod 600", "✗ SLACK_APP_TOKEN", "✓ SLACK_BOT_TOKEN", "✗ the bot is not in #outside", "✗ REDIS_URL", "✗ chatbot.toml:1: state_dir",
		"✗ chatbot.toml:13: repos.a", "has no model", "choose from LUTZ, PLAN", "options.colour", "✓ its mode is read-only",
		"no libfoo", "npm install", "11 failed", "¬hunter2", "¬wrong-secret")

	w.write("chatbot.toml", "[acess]")
	w.has(w.refuses(nil, "doctor"), "did you mean access", "✓ SLACK_BOT_TOKEN", "Sandbox")
	w.write("chatbot.toml", "repos.demo.path = 'demo'\n[commands.notes]\nprompt = 'Write notes'")
	w.has(w.refuses(nil, "doctor", "--agent", "demo"), "✗ chatbot.toml:2: commands.notes.description", "¬is in order")
	equal(w, "prompts", len(w.prompts()), 0)
}
