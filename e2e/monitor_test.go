package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"chatbot/e2e/script"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
	"chatbot/sessions/redisstore/redistest"
)

// listen puts the key first in the config, where it is in no table.
func (w *world) listen(address string) {
	config, err := os.ReadFile(w.dir + "/chatbot.toml")
	w.must(err)
	w.write("chatbot.toml", fmt.Sprintf("\nlisten = %q\n%s", address, config))
}

// monitored returns a world whose gateway is ready, on a port of its choice.
func monitored(w *world) *world {
	w.listen("127.0.0.1:0")
	w.serve()
	w.awaitPage("/readyz", "200 ok")
	return w
}

// page returns the status and the body.
func (w *world) page(path string) string {
	w.Helper()
	address := regexp.MustCompile(`msg=listening address=(\S+)`).FindStringSubmatch(w.gateway.log())[1]
	answer, err := http.Get("http://" + address + path)
	w.must(err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	w.must(err)
	return fmt.Sprint(answer.StatusCode, " ", string(body))
}

// awaitPage waits until a page has each of these at the end of a line.
func (w *world) awaitPage(path string, lines ...string) {
	w.Helper()
	for _, line := range lines {
		line = strings.ReplaceAll(line, "@", fmt.Sprintf("platform=%q", ids.PlatformOf(w.ada)))
		w.eventually(path+" to say "+line, func() bool { return strings.Contains(w.page(path), line+"\n") })
	}
}

func onBothMonitored(t *testing.T, s setup, journey func(*world)) {
	t.Parallel()
	for _, platform := range []string{"slack", "discord"} {
		t.Run(platform, func(t *testing.T) {
			s := s
			s.discord = platform == "discord"
			journey(monitored(newWorld(t, s)))
		})
	}
}

func TestMetricsFollowTheWorkAndNameNobody(t *testing.T) {
	onBothMonitored(t, setup{config: "[limits]\nmax_agents = 1"}, func(w *world) {
		thread := w.ask(script.Say("Hello."), script.Edit("a.txt", "x"), script.Cost(0.25)).Thread
		allow := w.button(thread, "Allow")
		w.Reply(w.ada, thread, script.Run(script.Crash()))
		other := w.ask(script.Stop("max_tokens")).Thread
		w.awaitPage("/metrics", "chatbot_queue_depth 1", "chatbot_approvals_open 1", "chatbot_turns_running 2", "chatbot_turns_waiting 1",
			`chatbot_agents{state="busy"} 1`, `chatbot_first_text_seconds_count{@} 1`, `chatbot_lag_seconds_count{@} 1`)

		w.Click(w.ada, allow)
		w.answer(other, 1)
		w.awaitPage("/metrics",
			`chatbot_turns_total{outcome="answered",@} 1`, `chatbot_turns_total{outcome="failed",@} 1`, `chatbot_turns_total{outcome="cut_short",@} 1`,
			`chatbot_turns_total{outcome="stopped",@} 0`, `chatbot_approvals_total{@,verdict="allowed"} 1`, `chatbot_cost_total{repo="demo"} 0.25`,
			"chatbot_queue_depth 0", "chatbot_approvals_open 0", `chatbot_agents{state="busy"} 0`)

		// With no other post on its way, which the platform would take for a retry.
		w.answer(thread, 2)
		if w.slack != nil {
			w.slack.Fail(slacksim.Fault{Match: creates, Status: http.StatusTooManyRequests, RetryAfter: time.Second})
		} else {
			w.discord.Fail("create", 1, discordsim.Fault{RetryAfter: 10 * time.Millisecond})
		}
		w.answer(w.ask().Thread, 1)
		w.has(w.page("/metrics"), "go_goroutines ", "process_resident_memory_bytes ", `result="rate_limited"} `, `¬result="rate_limited"} 0`,
			"¬"+string(w.ada), "¬Ada", "¬"+string(thread), "¬"+string(w.general))
	})
}

func TestAReconnectIsReadyAndADrainIsNot(t *testing.T) {
	onBothMonitored(t, setup{}, func(w *world) {
		outage := func(down bool) {
			if w.slack != nil {
				w.slack.SetDown(down)
			} else if w.discord.Refuse(down); down {
				w.discord.Drop()
			}
		}
		outage(true)
		w.awaitPage("/metrics", "chatbot_platform_connected{@} 0")
		w.has(w.page("/readyz"), "200 ok")
		outage(false)
		w.awaitPage("/metrics", "chatbot_platform_connected{@} 1")

		w.ask(script.Silence())
		w.prompted(1)
		w.must(w.gateway.cmd.Process.Signal(syscall.SIGTERM))
		w.awaitPage("/readyz", "503 draining")
		w.has(w.page("/healthz"), "200 ok")
	})
}

func TestAStoreThatTakesNoWritesIsNotReady(t *testing.T) {
	w := newWorld(t, setup{})
	redis := redistest.NewServer(t, redistest.Options{})
	w.env = append(w.env, "REDIS_URL="+redis.URL())
	monitored(w)
	redis.Do("config", "set", "min-replicas-to-write", "1")
	w.has(w.page("/readyz"), "200 ok")
	w.awaitPage("/readyz", "503 store: unreachable, or takes no writes")
	w.awaitPage("/metrics", "chatbot_store_up 0")
	w.has(w.page("/healthz"), "200 ok")
	redis.Do("config", "set", "min-replicas-to-write", "0")
	w.awaitPage("/readyz", "200 ok")
}

func TestAnAddressThatCannotBeUsedFailsWithItsLine(t *testing.T) {
	w := newWorld(t, setup{})
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	defer taken.Close()
	for address, want := range map[string]string{taken.Addr().String(): "already in use", "9090": "missing port", "127.0.0.1:99999": "invalid port"} {
		w.configure()
		w.listen(address)
		out, err := w.command("serve").CombinedOutput()
		equal(w, address+" fails", err != nil, true)
		w.has(string(out), "chatbot.toml:2: listen:", want, `"127.0.0.1:9090"`)
	}
}

func TestTheLogHoldsContentOnlyAtDebug(t *testing.T) {
	t.Parallel()
	for level, not := range map[string]string{"info": "¬", "debug": ""} {
		t.Run(level, func(t *testing.T) {
			w := newWorld(t, setup{discord: true})
			w.gateway = w.launch("serve", "--log-format", "json", "--log-level", level)
			w.await("the gateway to connect", w.Connected)
			thread := w.ask(script.Junk(), script.Say("heron"), script.Tool("egret"), script.Error(-32603, "stork")).Thread
			w.answer(thread, 1)
			w.followUp(thread, script.Fail("ibis"))
			w.stop(syscall.SIGTERM)

			w.has(w.gateway.log(), "code -32603", "skipped agent output", "¬heron", "¬egret", not+"stork", not+"ibis", not+"junk on stdout", not+"junk on stderr")
			for line := range strings.Lines(w.gateway.log()) {
				var entry struct{ Msg, Thread, Turn string }
				w.must(json.Unmarshal([]byte(line), &entry))
				equal(w, "a key is doubled in "+line, strings.Count(line, `"platform":`) > 1, false)
				if strings.HasPrefix(entry.Msg, "turn ") || entry.Msg == "skipped agent output" {
					equal(w, "ids in "+line, entry.Thread == string(thread) && (entry.Turn != "" || entry.Msg == "skipped agent output"), true)
				}
			}
		})
	}
}
