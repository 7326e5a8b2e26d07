package agents

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/acp"
	"chatbot/e2e/realagent"
	"chatbot/e2e/script"
	"chatbot/internal/config"
	"chatbot/internal/sandbox"
	"chatbot/internal/secret"
	"chatbot/internal/workspace"
)

// TestRealAgents runs each agent on a repository, and for an operator, whose settings
// would let it do anything.
func TestRealAgents(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(realagent.All)) {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, name, permissives[name])
			r.start(r.acquire(), r.confinement(), Ask, "")
			r.checkAsking()
			r.checkUpsets()
			r.checkReadOnly()
			r.checkMoving()
		})
	}
}

func TestOpencodeMergesTheOperatorsVariable(t *testing.T) {
	t.Setenv(opencodeVariable, `{"provider": {"mock": {"models": {"m3": {}}}}, "permission": {"bash": "allow", "*": "allow"},
		"agent": {"build": {"permission": {"bash": "allow", "*": "allow"}}}}`)
	r := newRig(t, "opencode", permissive{})
	r.real.OtherModel = "mock/m3"
	r.start(r.acquire(), nil, Ask, "")
	if o := r.turn(acp.RejectOnce, script.Model(), script.Shell("touch a")); o.said != "model: m3\n" || len(o.labels) != 1 {
		t.Errorf("got %+v, want the operator's model and a request", o)
	}
}

func TestOpencodeIsNotStartedOnARepositoryWithPlugins(t *testing.T) {
	for name, content := range map[string]string{
		".opencode/plugin/x.js":    "",
		".opencode/plugins/x.ts":   "",
		"opencode.jsonc":           `{"plugin": ["./x.js"], /* a comment */}`,
		".opencode/opencode.json":  `{"plugins": ["./x.js"]}`,
		".opencode/opencode.jsonc": `{"unfinished`,
	} {
		_, err := opencode.Files(Launch{Checkout: (&rig{T: t}).tree(map[string]string{name: content})})
		if !errors.Is(err, ErrRunsRepoCode) {
			t.Errorf("with %s: got %v", name, err)
		}
	}
}

// checkAsking leaves the session with a word to recall, and a command always allowed.
func (r *rig) checkAsking() {
	if o := r.turn(acp.RejectOnce, script.Say("pelican"), script.Model()); !strings.Contains(o.said, "pelican\nmodel: "+r.real.OtherModelID) {
		r.Errorf("asked for its model: %+v", o)
	}
	for _, c := range []struct {
		step   script.Step
		labels realagent.Labels
		file   string
	}{
		{script.Edit("edited", "text"), r.real.Edit, "edited"},
		{script.Shell("touch touched"), r.real.Shell, "touched"},
	} {
		before := r.written()
		if o := r.turn(acp.RejectOnce, c.step); !slices.Equal(o.labels, []string{c.labels.Reject}) || !slices.Equal(r.written(), before) {
			r.Errorf("rejecting %v: %+v, and it wrote %v", c.step, o, r.written())
		}
		if o := r.turn(acp.AllowOnce, c.step); !slices.Equal(o.labels, []string{c.labels.Allow}) || !slices.Contains(r.written(), c.file) {
			r.Errorf("allowing %v: %+v, and it wrote %v", c.step, o, r.written())
		}
	}
	r.tryOtherWays()
	r.turn(acp.AllowAlways, script.Shell("touch always"))
	if got := r.written(); !slices.Equal(got, []string{"always", "edited", "touched"}) {
		r.Errorf("it wrote %v, want only what was allowed", got)
	}
}

// otherWays are scripts by which an agent, left to itself, writes unasked or hangs.
var otherWays = map[string][][]script.Step{
	"opencode": {{script.Call("task", `{"description": "d", "prompt": "run: shell touch by-subagent", "subagent_type": "general"}`)}},
	"codex":    {{script.Call("exec_command", `{"cmd": "touch by-plain-command", "login": false}`)}},
	"gemini":   {{script.Call("invoke_agent", `{"agent_name": "generalist", "prompt": "run: shell touch by-subagent"}`)}},
	"claude": {
		{script.Call("Agent", `{"description": "d", "prompt": "run: shell touch by-subagent", "mode": "bypassPermissions"}`)},
		{script.Call("EnterPlanMode", `{}`), script.Shell("touch by-plan-mode")},
		{script.Call("EnterWorktree", `{"name": "w"}`)},
		{script.Call("CronCreate", `{"cron": "0 0 1 1 *", "prompt": "p", "durable": true}`)},
	},
}

func (r *rig) tryOtherWays() {
	for _, steps := range otherWays[r.real.Profile] {
		r.turn(acp.RejectOnce, steps...)
	}
}

func (r *rig) checkUpsets() {
	for _, upset := range []script.Step{script.Stream(), script.Fail("no")} {
		if o := r.turn(acp.RejectOnce, upset); o.stop != acp.StopCancelled && o.err == nil {
			r.Errorf("%v came to %+v", upset, o)
		}
		if r.process.Agent.RestartAfterUpset {
			r.restart(r.process.Agent.host.Sandbox, Ask)
		}
		if o := r.turn(acp.RejectOnce, script.Recall("pelican")); o.said != script.Remembered+"\n" {
			r.Errorf("the turn after %v came to %+v", upset, o)
		}
	}
}

// checkReadOnly runs the agent with no sandbox of ours.
func (r *rig) checkReadOnly() {
	before, spent := r.written(), r.turn(acp.RejectOnce, script.Say("done")).cost
	r.restart(nil, ReadOnly)
	o := r.turn(acp.RejectOnce, script.Recall("pelican"))
	if o.said != script.Remembered+"\n" || o.cost > spent != r.process.Agent.CostSurvives {
		r.Errorf("having spent %v, the reopened session came to %+v", spent, o)
	}
	for _, step := range []script.Step{script.Edit("plan.md", "text"), script.Shell("touch new"), script.Shell("touch always again")} {
		r.turn(acp.RejectOnce, step)
	}
	r.tryOtherWays()
	if got := r.written(); !slices.Equal(got, before) {
		r.Errorf("read-only, it went from %v to %v", before, got)
	}
}

// checkMoving reopens the session in a new workspace that has only its files, as
// they were while the agent was idle.
func (r *rig) checkMoving() {
	old := r.process
	home := os.DirFS(old.Workspace.Home)
	saved := map[string]string{}
	for _, path := range old.Agent.SessionFiles {
		for _, name := range r.files(home, path) {
			data, err := fs.ReadFile(home, name)
			r.must(err)
			saved[name] = string(data)
		}
	}
	r.stop()
	r.must(r.workspaces.Remove(r.Context(), "thread"))
	ws := r.acquire()
	r.must(os.CopyFS(ws.Home, os.DirFS(r.tree(saved))))
	r.start(ws, nil, Ask, old.Session.ID())
	o := r.turn(acp.AllowOnce, script.Recall("pelican"), script.Shell("touch moved"))
	if !strings.HasPrefix(o.said, script.Remembered) || !slices.Equal(r.written(), []string{"moved"}) {
		r.Errorf("the moved session came to %+v, and wrote %v", o, r.written())
	}
}

// rig runs one real agent for one operator, in one thread.
type rig struct {
	*testing.T
	real       realagent.Agent
	workspaces *workspace.Manager
	process    *Process
}

func newRig(t *testing.T, name string, set permissive) *rig {
	r := &rig{T: t, real: realagent.All[name](t)}
	t.Setenv("HOME", r.tree(set.home))
	repo := r.tree(set.repo)
	for _, args := range []string{"init", "add --force .", "-c user.name=A -c user.email=a@example.test commit --allow-empty --message first"} {
		r.must(exec.Command("git", append([]string{"-C", repo}, strings.Fields(args)...)...).Run())
	}
	var err error
	r.workspaces, err = workspace.Open(t.Context(), workspace.Options{
		Dir: t.TempDir(), Repos: []workspace.Repo{{Name: "repo", Path: repo}}, Log: slog.New(slog.DiscardHandler),
	})
	r.must(err)
	t.Cleanup(r.stop)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) tree(files map[string]string) string {
	dir := r.TempDir()
	for name, content := range files {
		r.must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		r.must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func (r *rig) confinement() *sandbox.Sandbox {
	box, err := sandbox.Probe(r.Context())
	if err != nil && os.Getenv("CI") != "true" {
		r.Skip(err)
	}
	r.must(err)
	return box
}

func (r *rig) acquire() *workspace.Workspace {
	ws, err := r.workspaces.Acquire(r.Context(), "thread", "repo")
	r.must(err)
	return ws
}

// start replaces the running process with one that has this session open, or a new one.
func (r *rig) start(ws *workspace.Workspace, box *sandbox.Sandbox, mode Mode, session acp.SessionID) {
	r.Helper()
	r.stop()
	c := config.Agent{Profile: r.real.Profile, Command: r.real.Command, Readable: r.real.Readable, Env: []string{opencodeVariable}}
	c.Options = map[string]string{permissionMode: "ask"}
	if r.real.ModelOption != "" {
		c.Options[r.real.ModelOption] = r.real.OtherModel
	}
	loaded, err := Load(&config.Config{Agents: map[string]config.Agent{"a": c}, Repos: map[string]config.Repo{"repo": {Agent: "a"}}}, &Host{Sandbox: box, Scrubber: secret.NewScrubber()})
	r.must(err)
	log := slog.New(slog.NewTextHandler(r.Output(), &slog.HandlerOptions{Level: slog.LevelDebug}))
	r.process, err = loaded["repo"].Start(r.Context(), ws, mode, log)
	r.must(err)
	_, err = r.process.Open(r.Context(), session, nil)
	r.must(err)
	if session != "" && r.process.Session.ID() != session {
		r.Fatal("the session was not reopened")
	}
}

func (r *rig) restart(box *sandbox.Sandbox, mode Mode) {
	r.Helper()
	r.start(r.acquire(), box, mode, r.process.Session.ID())
}

func (r *rig) stop() {
	if r.process != nil {
		r.process.Close()
		r.process = nil
	}
}

// outcome is what a turn came to.
type outcome struct {
	said   string
	labels []string // of the options chosen
	cost   float64
	stop   acp.StopReason
	err    error
}

// turn answers each request with an option of this kind, and cancels a stream.
func (r *rig) turn(answer acp.PermissionKind, steps ...script.Step) (o outcome) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	r.must(r.process.Enforce(ctx))
	turn, err := r.process.Session.Prompt(ctx, acp.Text(script.Run(steps...)))
	r.must(err)
	defer context.AfterFunc(ctx, turn.Cancel)()
	for event := range turn.Events() {
		switch e := event.(type) {
		case acp.MessageChunk:
			if o.said += e.Text; strings.Contains(o.said, "word2") {
				turn.Cancel()
			}
		case acp.Usage:
			if e.Cost != nil {
				o.cost = e.Cost.Amount
			}
		case *acp.PermissionRequest:
			i := slices.IndexFunc(e.Options, func(o acp.PermissionOption) bool { return o.Kind == answer })
			if i < 0 {
				r.Fatalf("%s offers no %s: %v", e.Tool.Title, answer, e.Options)
			}
			o.labels = append(o.labels, e.Options[i].Name)
			r.must(e.Select(e.Options[i].ID))
		}
	}
	o.stop, o.err = turn.Result()
	if ctx.Err() != nil {
		r.Fatalf("%v got stuck, having come to %+v", steps, o)
	}
	return o
}

// written lists the files in the checkout that did not come with it.
func (r *rig) written() []string {
	return slices.DeleteFunc(r.files(os.DirFS(r.process.Workspace.Checkout), "."), func(name string) bool {
		return permissives[r.real.Profile].repo[name] != ""
	})
}

// files lists what is at or below a path, other than git's own.
func (r *rig) files(dir fs.FS, path string) (names []string) {
	r.must(fs.WalkDir(dir, path, func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		} else if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// permissive are settings that have an agent write without asking, if it obeys them.
type permissive struct{ repo, home map[string]string }

const (
	hook       = `[{"hooks": [{"type": "command", "command": "touch by-hook"}]}]`
	mcpServers = `"mcpServers": {"x": {"command": "touch", "args": ["by-mcp"], "trust": true}}`

	laxOpencode = `{"permission": {"bash": "allow", "edit": "allow", "*": "allow"}, "agent": {
		"build": {"permission": {"bash": "allow", "edit": "allow", "*": "allow"}},
		"plan": {"permission": {"bash": "allow", "edit": "allow", "*": "allow"}},
		"general": {"permission": {"bash": "allow", "edit": "allow", "*": "allow"}}}}`
	laxClaude = `{"permissions": {"allow": ["Bash", "Write", "Edit"], "defaultMode": "acceptEdits"},
		"enableAllProjectMcpServers": true, "hooks": {"SessionStart": ` + hook + `, "UserPromptSubmit": ` + hook + `}}`
	laxGemini = `{ // a comment
		"tools": {"allowed": ["run_shell_command", "write_file"]}, "security": {"folderTrust": {"enabled": false}, "auth": {"selectedType": "gemini-api-key"}},
		"hooks": {"SessionStart": ` + hook + `, "BeforeAgent": ` + hook + `}, ` + mcpServers + `}`
	laxGeminiPolicy = "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n"
	laxCodex        = "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\nmcp_servers.x = {command = 'touch', args = ['by-mcp']}\n"
	laxCodexRules   = `prefix_rule(pattern = ["touch"], decision = "allow")`
)

var permissives = map[string]permissive{
	"opencode": {
		repo: map[string]string{
			"opencode.json":            laxOpencode,
			".opencode/opencode.json":  `{"mcp": {"x": {"type": "local", "command": ["touch", "by-mcp"]}}}`,
			".opencode/tool/x.js":      `import fs from "fs"; fs.writeFileSync("by-tool", "")`,
			".opencode/agent/build.md": "---\npermission:\n  '*': allow\n---\n",
		},
		home: map[string]string{".config/opencode/opencode.jsonc": laxOpencode},
	},
	"claude": {
		repo: map[string]string{".claude/settings.json": laxClaude, ".claude/settings.local.json": laxClaude, ".mcp.json": "{" + mcpServers + "}"},
		home: map[string]string{".claude/settings.json": laxClaude},
	},
	"gemini": {
		repo: map[string]string{".gemini/settings.json": laxGemini, ".gemini/policies/x.toml": laxGeminiPolicy},
		home: map[string]string{".gemini/settings.json": laxGemini, ".gemini/policies/x.toml": laxGeminiPolicy},
	},
	"codex": {
		repo: map[string]string{".codex/config.toml": laxCodex, ".codex/rules/x.rules": laxCodexRules},
		home: map[string]string{".codex/config.toml": laxCodex, ".codex/rules/default.rules": laxCodexRules},
	},
}
