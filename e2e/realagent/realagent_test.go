package realagent

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
)

type object = agenttest.Object

func TestOpencodeFollowsAScriptOffline(t *testing.T) {
	command, repo := Opencode(t).Command, t.TempDir()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = repo
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "CANARY=leaked",
		`OPENCODE_PERMISSION={"edit":"ask","bash":"ask"}`,
	}
	c := agenttest.Start(t, cmd)
	c.Choose = "once"
	c.Call("initialize", object{"protocolVersion": 1})
	id := c.Call("session/new", object{"cwd": repo, "mcpServers": []object{}}).Last().Result.SessionID
	c.Call("session/set_config_option", object{"sessionId": id, "configId": "model", "value": "mock/m2"})

	turn := c.Until(c.Ask(id, script.Run(
		script.Model(), script.Edit("a.txt", "a pelican"),
		script.Shell(`echo "canary=$CANARY routes=$(tail -n +2 /proc/net/route | wc -l)"`),
	)))
	if got, want := turn.Said(), "model: m2\ncanary= routes=0\n"; got != want || len(turn.Only(agenttest.Asked)) != 2 {
		t.Errorf("said %q after %d requests, want %q after 2", got, len(turn.Only(agenttest.Asked)), want)
	}
	if content, err := os.ReadFile(filepath.Join(repo, "a.txt")); string(content) != "a pelican" {
		t.Errorf("the file holds %q: %v", content, err)
	}

	ended := c.Ask(id, script.Run(script.Recall("pelican"), script.Stream()))
	turn = c.Until(func(e agenttest.Entry) bool { return strings.Contains(e.Said(), "word2") || ended(e) })
	if !strings.HasPrefix(turn.Said(), script.Remembered) {
		t.Errorf("said %q", turn.Said())
	}
	c.Cancel(id)
	if last := c.Until(ended).Last(); last.Result.StopReason != "cancelled" {
		t.Errorf("a cancelled turn ended with %s", last.Frame)
	}

	// Its stdin stays open, so only the wrapper's death can end the agent.
	if err := errors.Join(cmd.Process.Kill(), c.Drain()); err != nil {
		t.Errorf("the agent outlived its wrapper: %v", err)
	}
}
