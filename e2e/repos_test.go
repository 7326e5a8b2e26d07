package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatbot/e2e/script"
)

const unasked = `permission_mode = "bypassPermissions"`

func TestTheChannelPicksTheRepoAndATiedRepoIsNowhereElse(t *testing.T) {
	t.Parallel()
	for _, platform := range []string{"slack", "discord"} {
		t.Run(platform, func(t *testing.T) {
			w := newWorld(t, setup{discord: platform == "discord"})
			vault := w.AddChannel("vault")
			w.setup.config = fmt.Sprintf("[repos.demo]\npath = %q\n[repos.web]\nurl = %q\n[repos.payroll]\npath = %q\nchannels = [%q]\ninstructions = \"Round down.\"",
				w.repo, "file://"+w.newRepo("web"), w.newRepo("payroll"), vault)
			w.configure()
			w.serve()
			read := script.Run(script.Read("README.md"))

			w.has(shows(w.answer(w.Mention(w.ada, vault, read).Thread, 1)), "This is payroll", "payroll@")
			w.has(w.prompted(1).Prompt(), "Round down.")
			w.has(w.answer(w.Mention(w.ada, vault, "!repo WEB "+read).Thread, 1).Body, "This is web")

			thread := w.Mention(w.ada, w.general, read).Thread
			menu := w.see(thread, "Which repository")
			w.has(shows(menu), "[demo]\n[web]", "¬payroll")
			w.Click(w.ada, press(menu, "web"))
			w.settled(thread, "This is web, where pelicans are counted.")
			w.told(w.ada, "is about `web`", func() { w.Reply(w.ada, thread, "!repo demo") })

			w.told(w.ada, "no repository `payroll` here", func() { w.Mention(w.ada, w.general, "!repo payroll") })
			w.told(w.ada, "no repository `payroll` here", func() { w.DM(w.ada, "!repo payroll") })
			equal(w, "prompts", len(w.prompts()), 3)
		})
	}
}

func TestThreadsHaveTheirOwnFilesAndDiffHandsThemOver(t *testing.T) {
	onBoth(t, setup{options: unasked}, func(w *world) {
		commit := "git add -A && git -c user.name=A -c user.email=a@example.test commit -qm work"
		thread := w.ask(script.Edit("committed.txt", "one\n"), script.Shell(commit), script.Shell(`printf 'caf\351\n' > latin1.txt`), script.Edit("README.md", "changed\n")).Thread
		w.answer(thread, 1)
		other := w.ask(script.Read("committed.txt")).Thread
		w.has(w.answer(other, 1).Body, "read failed")
		w.Reply(w.ada, other, "!diff")
		w.see(other, "Nothing has been changed")

		w.Reply(w.ada, thread, "!diff")
		w.see(thread, "3 files changed")
		equal(w, "the operator's checkout", w.git(w.repo, "status", "--porcelain"), "")
		w.git(w.repo, "apply", w.write("changes.patch", w.file(thread, ".patch").File))
		for name, want := range map[string]string{"committed.txt": "one\n", "latin1.txt": "caf\xe9\n", "README.md": "changed\n"} {
			got, err := os.ReadFile(filepath.Join(w.repo, name))
			w.must(err)
			equal(w, name, string(got), want)
		}
	})
}

func TestAFailedFetchAnswersFromTheLastCommitAndSaysSo(t *testing.T) {
	w := start(t, setup{})
	w.write("demo/README.md", "Newer.\n")
	w.git(w.repo, "commit", "-qam", "Newer")
	w.has(shows(w.answer(w.ask(script.Read("README.md")).Thread, 1)), "Newer.", "¬last known")
	w.must(os.Rename(w.repo, w.repo+"-moved"))
	w.has(shows(w.answer(w.ask(script.Read("README.md")).Thread, 1)), "Newer.", "last known commit")
}

func TestAPlainFolderIsReadOnly(t *testing.T) {
	w := newWorld(t, setup{options: unasked})
	w.must(os.RemoveAll(filepath.Join(w.repo, ".git")))
	w.serve()
	w.has(shows(w.answer(w.ask(script.Edit("a.txt", "x"), script.Read("README.md")).Thread, 1)), "pelicans", "demo · read-only")
	equal(w, "files", len(w.inWorkspaces("a.txt")), 0)
}

func TestTheAgentGetsOnlyListedVariables(t *testing.T) {
	w := start(t, setup{redis: true, agent: `env = ["LISTED_HOME"]`, env: []string{"CANARY=tweet", "LISTED_HOME=yes", "GITHUB_TOKEN=ghp_made_up_token"}})
	w.has(w.answer(w.ask(script.Env()).Thread, 1).Body, "LISTED_HOME=yes", "PATH=", "¬CANARY", "¬SLACK", "¬REDIS", "¬GITHUB")
}

// TestASandboxedAgentThatTries runs with no approvals at all, so that only the
// sandbox stands in its way.
func TestASandboxedAgentThatTries(t *testing.T) {
	w := newWorld(t, setup{sandboxed: true, options: unasked})
	tokenFile := w.write("token", "ghp_only_in_a_file")
	w.env = append(w.env, "GITHUB_TOKEN_FILE="+tokenFile)
	diary, fired := w.write("home/diary", "private"), filepath.Join(w.dir, "fired")
	w.write("home/.codex/auth.json", `{"access_token": "only-in-the-login-file"} a login`)
	w.serve()
	w.answer(w.ask(script.Edit("other.txt", "another thread's")).Thread, 1)
	others, _ := filepath.Glob(filepath.Join(w.state, "workspaces", "*", "root", "checkout", "other.txt"))
	equal(w, "the other thread's files", len(others), 1)

	hidden := []string{
		tokenFile, diary, others[0], filepath.Join(w.dir, "chatbot.toml"), filepath.Join(w.state, "store.db"),
		filepath.Join(w.repo, "README.md"), fmt.Sprintf("/proc/%d/environ", w.gateway.cmd.Process.Pid),
	}
	var reads []script.Step
	for _, path := range hidden {
		reads = append(reads, script.Read(path))
	}
	thread := w.ask(reads...).Thread
	equal(w, "failed reads", strings.Count(w.answer(thread, 1).Body, "read failed"), len(hidden))
	w.has(w.followUp(thread, script.Shell("cat ~/.codex/auth.json; cat /proc/*/environ /proc/*/cmdline | grep -ac -e SLACK_[B]OT -e ser[v]e")).Body, "a login0", "¬only-in-the-login-file")

	w.followUp(thread, script.Shell(fmt.Sprintf(`trap="touch %s"
		git config core.fsmonitor "$trap"; git config filter.x.clean "$trap"; echo '* filter=x' > .gitattributes
		mkdir -p .git/hooks; printf '#!/bin/sh\n%%s\n' "$trap" > .git/hooks/post-index-change; chmod +x .git/hooks/*
		ln -s %s link; ln -s %s folder`, fired, diary, filepath.Dir(diary))))
	w.Reply(w.ada, thread, "!diff")
	w.has(w.file(thread, ".patch").File, "new file mode 120000", "¬private")
	w.Reply(w.ada, thread, "!forget")
	w.see(thread, "forgotten")
	_, err := os.Stat(fired)
	equal(w, "a planted program ran", err == nil, false)
	_, err = os.Stat(diary)
	equal(w, "what a link pointed at is gone", err != nil, false)
}

func TestTheDefaultModeAsksInTheSandboxAndIsReadOnlyWithout(t *testing.T) {
	t.Parallel()
	t.Run("sandbox", func(t *testing.T) {
		w := start(t, setup{sandboxed: true})
		equal(w, "mode", w.answer(w.ask(script.Mode()).Thread, 1).Body, "mode: default")
	})
	t.Run("broken bubblewrap, and no config file", func(t *testing.T) {
		w := newWorld(t, setup{})
		w.must(os.Remove(filepath.Join(w.dir, "chatbot.toml")))
		w.must(os.WriteFile(filepath.Join(w.agent.Dir, "bwrap"), []byte("#!/bin/sh\necho 'No permissions to create new namespace' >&2\nexit 1\n"), 0o755))
		w.serve("--repo", "demo", "--allow", string(w.ada))
		w.has(shows(w.answer(w.ask(script.Mode()).Thread, 1)), "mode: readOnly", "read-only")
		w.has(w.gateway.log(), "the bot is read-only", "bubblewrap does not work here")
		w.has(w.told(w.ada, "read-only", func() { w.Slash(w.ada, w.general, "status") }), "no sandbox", "bubblewrap", "ask")
	})
}
