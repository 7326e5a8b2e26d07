// Package realagent gives tests real ACP agents that need no account and no network.
//
//	opencode := realagent.Opencode(t)
//	// Have the gateway run opencode.Command, and ask with a script.
//
// The command is the wrapper in the folder offline, which runs the agent beside the
// scripted model in a network namespace that has only loopback. It needs no variable but
// PATH and a HOME of the test's own, where it creates the files that the agent needs.
//
// .ci/install-agents installs the agents. Where they or network namespaces are missing,
// a test is skipped, or fails if CI is true.
package realagent

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"chatbot/e2e/scriptedagent/agenttest"
)

// Agent is a real agent, ready to be run over stdio.
type Agent struct {
	Command []string
	// Readable are the directories that a sandbox must show for Command to work.
	Readable []string
}

// Opencode is "opencode acp", with the models mock/m1 (the default) and mock/m2. Its
// permissions are opencode's defaults, which allow edits and commands without asking,
// unless the caller's OPENCODE_* variables say otherwise.
func Opencode(t testing.TB) Agent {
	t.Helper()
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return wrap(t, "opencode", "opencode-ai/node_modules/opencode-linux-"+arch+"/bin/opencode", "acp")
}

func wrap(t testing.TB, name, program string, args ...string) Agent {
	t.Helper()
	unavailable := t.Skipf
	if os.Getenv("CI") == "true" {
		unavailable = t.Fatalf
	}
	cache, _ := os.UserCacheDir() // without one, the agent is not found
	root := cmp.Or(os.Getenv("CHATBOT_TEST_AGENTS"), filepath.Join(cache, "chatbot-test-agents"))
	program = filepath.Join(root, program)
	if _, err := os.Stat(program); err != nil {
		unavailable("%s is not installed; on Linux, run .ci/install-agents: %v", name, err)
	}
	wrapper := agenttest.Build(t, "chatbot/e2e/realagent/offline")
	if out, err := exec.Command(wrapper, "probe").CombinedOutput(); err != nil {
		unavailable("%s needs a network namespace: %v: %s", name, err, out)
	}
	return Agent{
		Command:  append([]string{wrapper, name, program}, args...),
		Readable: []string{filepath.Dir(wrapper), root},
	}
}
