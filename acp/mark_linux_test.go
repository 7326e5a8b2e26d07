package acp

import (
	"bufio"
	"crypto/rand"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// running counts those of the processes that exist and are not zombies.
func running(pids ...string) (n int) {
	for _, pid := range pids {
		if _, err := os.Readlink("/proc/" + pid + "/exe"); err == nil {
			n++
		}
	}
	return n
}

func TestDescendantsEndWithTheirAgent(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *Client, *Session){
		"close": func(t *testing.T, c *Client, _ *Session) { is(t, c.Close(), nil) },
		"kill":  func(_ *testing.T, c *Client, _ *Session) { c.Kill() },
		"crash": func(t *testing.T, _ *Client, s *Session) {
			equal(t, as[*ExitError](t, failure(order(s, "crash"))).Code, 3)
		},
		"ignored cancel": func(t *testing.T, _ *Client, s *Session) {
			turn := order(s, "hang")
			turn.Cancel()
			is(t, failure(turn), ErrCancelIgnored)
		},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := self("agent", rand.Text())
			c, s := spawn(t, cmd, Options{CancelGrace: time.Millisecond})
			_, sibling := spawn(t, cmd, Options{})
			family, others := texts(s, "family"), texts(sibling, "family")
			equal(t, running(family...), 4)
			end(t, c, s)
			equal(t, running(family...), 0)
			equal(t, running(others...), 4)
		})
	}
}

func TestReapEndsWhatAKilledParentLeft(t *testing.T) {
	tag := rand.Text()
	parent := exec.CommandContext(t.Context(), must(os.Executable()), "parent")
	parent.Env = []string{"TAG=" + tag}
	out := bufio.NewReader(must(parent.StdoutPipe()))
	is(t, parent.Start(), nil)
	family := strings.Fields(must(out.ReadString('\n')))
	_, unrelated := spawn(t, self("agent", tag+"2"), Options{})
	others := texts(unrelated, "family")

	is(t, parent.Process.Kill(), nil)
	_ = parent.Wait()
	for deadline := time.Now().Add(30 * time.Second); running(family[0]) > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Error("the agent outlived its parent")
			break
		}
	}
	is(t, Reap(""), nil)
	equal(t, running(family[1:]...), 3)
	is(t, Reap(tag), nil)
	equal(t, running(family...), 0)
	equal(t, running(others...), 4)
}

func TestEnvironmentAloneMarksAProcess(t *testing.T) {
	tag := rand.Text()
	early := exec.CommandContext(t.Context(), "sh", "-c", "echo; read line")
	early.Env = []string{"A=b", newMark(tag).variable()}
	must(early.StdinPipe())
	out := must(early.StdoutPipe())
	is(t, early.Start(), nil)
	must(out.Read(make([]byte, 1)))
	is(t, Reap(tag), nil)
	equal(t, running(strconv.Itoa(early.Process.Pid)), 0)
	equal(t, early.Wait().Error(), "signal: killed")
}
