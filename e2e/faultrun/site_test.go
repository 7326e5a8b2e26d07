package faultrun

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
	"chatbot/sessions/redisstore/redistest"
)

const (
	// speedup multiplies the platforms' rate limits, and the gateways' budgets for them.
	speedup = 10
	// patience is only ever used up by a run that fails.
	patience = 3 * time.Minute
)

// site is some gateways on one Redis under Sentinel, serving both platforms.
type site struct {
	testing.TB
	slack     *slacksim.Sim
	discord   *discordsim.Sim
	platforms [2]*platform
	redis     *redistest.Sentinel
	agent     *agenttest.Agent
	replicas  []*replica
	program   string
	env       []string
	// tireAfter is how long a person attends to a thread that does not move on.
	tireAfter time.Duration
	// tags counts the tags given out.
	tags atomic.Int64

	mu            sync.Mutex // guards all below
	conversations []*conversation
	seen          evidence // less the threads and the agents' log
	tally         map[string]int
	timeline      []string // of the faults
}

type platform struct {
	simtest.Chat
	channels []ids.Channel
	// people may ask, and approve in their own turns. The stranger may do neither.
	people   []ids.User
	stranger ids.User
	accepted func(ids.Message) bool
}

// newSite starts no gateway yet. Config is more lines for their files, after "[limits]".
func newSite(t testing.TB, replicas int, config string) *site {
	if runtime.GOOS != "linux" {
		t.Skip("this needs /proc, and SSL_CERT_FILE to be obeyed")
	}
	net, dir := simtest.NewNetwork(t), t.TempDir()
	s := &site{
		TB: t, tally: map[string]int{}, tireAfter: 30 * time.Second,
		slack: slacksim.New(t, net, slacksim.Options{
			RateScale: speedup, RetryDelays: []time.Duration{0, 3 * time.Second, 15 * time.Second}, FastConnects: true,
		}),
		discord: discordsim.New(t, net, discordsim.Options{Speedup: speedup}),
		redis:   redistest.NewSentinel(t, redistest.Options{Durable: true}),
		agent:   agenttest.Install(t, "anvil", agenttest.Switches{}),
		program: agenttest.Build(t, "chatbot/cmd/chatbot", agenttest.RaceFlags()...),
	}
	s.platforms = [...]*platform{
		{Chat: s.slack, accepted: s.slack.Acknowledged},
		{Chat: s.discord, accepted: func(id ids.Message) bool { return !s.discord.RepliedTo(id) }},
	}
	s.env = slices.Concat(net.Env(), s.slack.Env(), s.discord.Env(), []string{
		"PATH=" + s.agent.Dir + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0",
	})
	var users []string
	for _, p := range s.platforms {
		p.stranger = p.AddUser("Stranger")
		for i := range 8 {
			p.channels, p.people = append(p.channels, p.AddChannel(fmt.Sprint("room", i))), append(p.people, p.AddUser(fmt.Sprint("Person", i)))
			users = append(users, fmt.Sprintf("%q", p.people[i]))
		}
	}
	config = fmt.Sprintf(`state_dir = "state"
agents.anvil = { sandbox = "off", options = { permission_mode = "ask" } }
repos.demo.path = %q
access.users = [%s]
[limits]
rate_factor = %d
%s
`, s.newRepo(), strings.Join(users, ", "), speedup, config)
	for i := range replicas {
		r := &replica{site: s, dir: filepath.Join(dir, fmt.Sprint("replica", i)), relay: s.redis.Relay()}
		s.must(os.Mkdir(r.dir, 0o700))
		s.must(os.WriteFile(filepath.Join(r.dir, "chatbot.toml"), []byte(config), 0o600))
		s.replicas = append(s.replicas, r)
	}
	t.Cleanup(s.close)
	return s
}

func (s *site) newRepo() string {
	cmd := exec.Command("sh", "-c", "git init -q -b main && echo Pelicans > README.md && git add . && git -c user.name=T -c user.email=t@example.test commit -qm Start")
	cmd.Dir, cmd.Env = s.TempDir(), s.env
	s.must(cmd.Run())
	return cmd.Dir
}

// start starts the first n gateways, and waits until both platforms have them.
func (s *site) start(n int) {
	for _, r := range s.replicas[:n] {
		if r.process == nil {
			r.start()
		}
	}
	s.await("the gateways to connect", func() bool { return s.slack.Sockets() >= n && s.discord.Connections() >= n })
}

func (s *site) close() {
	if s.Failed() {
		s.Log(strings.Join(s.timeline, "\n"))
	}
	for _, r := range s.replicas {
		if r.process == nil {
			continue
		}
		_ = r.process.Kill()
		<-r.ended
		for _, pid := range r.workers() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		log := r.log()
		if at := regexp.MustCompile(`DATA RACE|panic:|fatal error:`).FindIndex(log); at != nil {
			s.Errorf("%s:\n%.4000s", r.dir, log[at[0]:])
		}
		if *keep != "" {
			s.must(os.WriteFile(filepath.Join(*keep, strings.ReplaceAll(s.Name(), "/", "-")+"-"+filepath.Base(r.dir)+".log"), log, 0o600))
		}
	}
}

// must ends the calling goroutine, which need not be the test's.
func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Error(err)
		runtime.Goexit()
	}
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	if !within(patience, 100*time.Millisecond, holds) {
		s.must(fmt.Errorf("gave up waiting for %s", what))
	}
}

// within polls: waking at each change of a busy simulator would cost more.
func within(limit, every time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(every) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (s *site) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *site) count(what string) { s.locked(func() { s.tally[what]++ }) }

func (s *site) noteOrphans(pids []int) {
	for _, pid := range pids {
		s.locked(func() { s.seen.orphans = append(s.seen.orphans, fmt.Sprint(pid, " ", procLink(pid, "exe"))) })
	}
}

// settle waits until every thread is in order, Slack has nothing more to deliver and
// the gateways have fallen silent. If that never comes, the checker says why.
func (s *site) settle() {
	calls, since := 0, time.Now()
	within(patience, 500*time.Millisecond, func() bool {
		open := s.slack.Pending()
		for _, c := range s.conversations {
			if !c.attend() {
				open++
			}
		}
		if now := len(s.slack.Calls()) + len(s.discord.Calls()); now != calls {
			calls, since = now, time.Now()
		}
		return open == 0 && time.Since(since) > 3*time.Second || time.Since(since) > time.Minute
	})
}

// untimely matches what a platform holds against a gateway that was stopped, killed,
// or cut off from the budgets in which the others note a 429.
var untimely = regexp.MustCompile(`a late ack|no callback in time|before its wait ended`)

// judge lets the run settle, stops the gateways and has the checker look.
func (s *site) judge() evidence {
	s.settle()
	for _, r := range s.replicas {
		r.end(syscall.SIGTERM)
		s.noteOrphans(r.workers())
	}
	e := s.seen
	e.agents = s.agent.Entries(s, nil)
	for _, c := range s.conversations {
		e.threads = append(e.threads, c.look())
	}
	for _, f := range e.check() {
		s.Errorf("%s: %s\n%s", f.kind, f.detail, s.story(e, f.thread))
	}
	for _, violation := range slices.Concat(s.slack.Violations(), s.discord.Violations()) {
		if late := untimely.FindString(violation); late != "" {
			s.count("platform: " + late)
		} else {
			s.Errorf("a platform objects: %s", violation)
		}
	}
	s.summarise(e)
	return e
}

// story is a thread's posts and log lines, for whoever has to explain a finding.
func (s *site) story(e evidence, id ids.Thread) string {
	i := slices.IndexFunc(e.threads, func(th thread) bool { return th.id == id })
	if i < 0 {
		return ""
	}
	lines := []string{fmt.Sprint(id, e.threads[i].questions)}
	for _, p := range e.threads[i].posts {
		lines = append(lines, fmt.Sprintf("%s %.100q %q, %d buttons, %d edits", p.ID, p.Body, p.Notes, len(p.Buttons), p.Edits))
	}
	var logged []string
	for _, r := range s.replicas {
		for line := range bytes.Lines(r.log()) {
			if bytes.Contains(line, []byte(id)) {
				logged = append(logged, fmt.Sprintf("%s (%s)", bytes.TrimSpace(line), filepath.Base(r.dir)))
			}
		}
	}
	slices.Sort(logged)
	return strings.Join(append(lines, logged...), "\n")
}

func (s *site) summarise(e evidence) {
	for _, th := range e.threads {
		s.tally["threads"]++
		for _, q := range th.questions {
			if s.tally["messages"]++; !q.accepted {
				s.tally["messages not accepted"]++
			}
		}
		endings, _ := th.endings()
		for _, end := range endings {
			s.tally["ending: "+strings.Trim(cmp.Or(regexp.MustCompile(`[A-Z][a-z ,]+`).FindString(end.failure), "Answered"), " ")]++
		}
	}
	for _, entry := range e.agents {
		if granted(entry) {
			s.tally["grants"]++
		}
	}
	_, s.tally["stranded turns"] = e.checkTurns()
	var lines []string
	for _, what := range slices.Sorted(maps.Keys(s.tally)) {
		lines = append(lines, fmt.Sprintf("%5d %s", s.tally[what], what))
	}
	s.Log("\n" + strings.Join(lines, "\n"))
}
