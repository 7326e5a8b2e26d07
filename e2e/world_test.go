package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/acp/acptest"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
	"chatbot/internal/sandbox"
	"chatbot/sessions/redisstore/redistest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for rate limits, so more can run than there are cores.
	_ = flag.Set("test.parallel", fmt.Sprint(4*runtime.GOMAXPROCS(0)))
	m.Run()
	printTable()
}

// setup is how a test's world differs from the usual: Slack, the embedded store,
// and a scripted Anvil that asks, with Ada as the only user.
type setup struct {
	discord, redis bool
	// agent, options and access are lines of those tables, and config is more tables.
	// In each, {ada}, {bob}, {cy}, {general} and {repo} stand for those things.
	agent, options, access, config string
	// plain has the agent be one that the gateway has no profile for.
	plain     bool
	switches  agenttest.Switches
	sandboxed bool
	// spares leaves spare agents on, which would otherwise add to what tests count.
	spares bool
	env    []string
	// latency delays each call to the platform, and unlimited lifts its rate limits.
	latency   time.Duration
	unlimited bool
	// maxBurst and noStreams are Slack's options of those names.
	maxBurst  int
	noStreams string
}

// world is one gateway and all that surrounds it.
type world struct {
	*testing.T
	simtest.Chat
	slack   *slacksim.Sim
	discord *discordsim.Sim
	net     *simtest.Network
	agent   *agenttest.Agent
	gateway *process

	ada, bob, cy ids.User
	general      ids.Channel
	// dir holds the config, the home directory, repo and state.
	dir, repo, state string
	env              []string
	setup            setup
}

// onBoth tells one journey on Slack and on Discord.
func onBoth(t *testing.T, s setup, journey func(*world)) {
	t.Parallel()
	for _, platform := range []string{"slack", "discord"} {
		t.Run(platform, func(t *testing.T) {
			s := s
			s.discord = platform == "discord"
			journey(start(t, s))
		})
	}
}

// start returns a world whose gateway is running.
func start(t *testing.T, s setup) *world {
	w := newWorld(t, s)
	w.serve()
	return w
}

func newWorld(t *testing.T, s setup) *world {
	if !*measuring {
		t.Parallel()
	}
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE let the binary trust the simulators")
	}
	if s.sandboxed {
		needSandbox(t)
	}
	w := &world{T: t, net: simtest.NewNetwork(t), dir: shortTempDir(t), setup: s}
	if s.discord {
		w.discord = discordsim.New(t, w.net, discordsim.Options{Latency: s.latency, Unlimited: s.unlimited})
		w.Chat = w.discord
	} else {
		w.slack = slacksim.New(t, w.net, slacksim.Options{
			Manifest:     strings.Replace(slack.Manifest(), `"users:read"`, `"users:read", "usergroups:read"`, 1),
			FastConnects: true,
			Latency:      s.latency, NoRateLimits: s.unlimited, MaxBurst: s.maxBurst, NoStreams: s.noStreams,
		})
		w.Chat = w.slack
	}
	w.ada, w.bob, w.cy, w.general = w.AddUser("Ada"), w.AddUser("Bob"), w.AddUser("Cy"), w.AddChannel("general")
	w.agent = agenttest.Install(t, w.agentName(), s.switches)
	w.repo, w.state = w.newRepo("demo"), filepath.Join(w.dir, "state")
	w.write("home/.profile", "")
	w.env = slices.Concat(w.net.Env(), w.Env(), s.env, []string{
		"PATH=" + w.agent.Dir + ":" + os.Getenv("PATH"), "HOME=" + filepath.Join(w.dir, "home"), "GORACE=atexit_sleep_ms=0",
	})
	if s.redis {
		w.env = append(w.env, "REDIS_URL="+redistest.Start(t))
	}
	w.configure()
	t.Cleanup(w.check)
	return w
}

// shortTempDir leaves room for the path of a Unix socket.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "e2e") //nolint:usetesting // t.TempDir holds the test's name
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func needSandbox(t *testing.T) {
	if _, err := sandbox.Probe(t.Context()); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func (w *world) agentName() string {
	if w.setup.plain {
		return "other"
	}
	return "anvil"
}

// configure writes the config file from w.setup.
func (w *world) configure() {
	s := w.setup
	agent := fmt.Sprintf("sandbox = \"off\"\n%s\n", s.agent)
	if s.sandboxed {
		agent = cmp.Or(s.agent, fmt.Sprintf("writable = [%q]", w.agent.Dir)) + "\n"
	} else if !strings.Contains(s.options, "mode") {
		s.options += "\npermission_mode = \"ask\""
	}
	if !strings.Contains(s.config, "[repos.") {
		s.config += "\n[repos.demo]\npath = \"{repo}\""
	}
	if !strings.Contains(s.config, "[limits]") {
		s.config += "\n[limits]"
	}
	s.config = strings.Replace(s.config, "[limits]", fmt.Sprint("[limits]\nspare_agents = ", s.spares), 1)
	text := fmt.Sprintf("state_dir = \"state\"\n[agents.%[1]s]\n%[2]s[agents.%[1]s.options]\n%[3]s\n[access]\n%[4]s\n%[5]s\n",
		w.agentName(), agent, s.options, cmp.Or(s.access, `users = ["{ada}"]`), s.config)
	w.write("chatbot.toml", strings.NewReplacer(
		"{ada}", string(w.ada), "{bob}", string(w.bob), "{cy}", string(w.cy), "{general}", string(w.general), "{repo}", w.repo,
	).Replace(text))
}

// write makes a file under the world's directory, and returns its path.
func (w *world) write(name, content string) string {
	path := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (w *world) newRepo(name string) string {
	dir := filepath.Dir(w.write(name+"/README.md", "This is "+name+", where pelicans are counted.\n"))
	w.git(dir, "init", "-q", "-b", "main")
	w.git(dir, "add", ".")
	w.git(dir, "commit", "-qm", "Start")
	return dir
}

func (w *world) git(dir string, args ...string) string {
	w.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.test"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// inWorkspaces returns the content of a file in each thread's checkout that has it.
func (w *world) inWorkspaces(name string) (contents []string) {
	paths, _ := filepath.Glob(filepath.Join(w.state, "workspaces", "*", "root", "checkout", name))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		w.must(err)
		contents = append(contents, string(data))
	}
	return contents
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// check holds every test to what a correct gateway never does.
func (w *world) check() {
	for _, violation := range w.Violations() {
		w.Errorf("the platform objects: %s", violation)
	}
	var frames []acptest.Frame
	schema := acptest.Validator(w.T)
	validate := func() {
		if err := schema.Check(frames); err != nil {
			w.Errorf("what we sent is not ACP: %v", err)
		}
		frames = nil
	}
	entries := w.agent.Entries(w.T, nil)
	slices.SortStableFunc(entries, func(a, b agenttest.Entry) int { return a.PID - b.PID })
	for _, e := range entries {
		if agenttest.Noted("started")(e) {
			validate()
		}
		if e.Direction == agenttest.In {
			frames = append(frames, acptest.Frame{Direction: acptest.ToAgent, Message: e.Frame})
		} else if e.Method != "" && e.ID != nil {
			frames = append(frames, acptest.Frame{Direction: acptest.ToClient, Message: e.Frame})
		}
	}
	validate()
	if w.Failed() {
		for _, thread := range w.Threads(w.general) {
			w.Logf("thread %s:\n%.6000s", thread, w.screen(thread))
		}
		w.Logf("private to Ada: %q\nto Bob: %q", w.Private(w.ada), w.Private(w.bob))
	}
}
