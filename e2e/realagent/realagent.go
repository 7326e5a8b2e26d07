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

// Agent is a real agent, ready to be run over stdio. Its permissions are its own
// defaults, unless its variables or the settings in its HOME say otherwise.
type Agent struct {
	// Profile is the name of the gateway's profile for it.
	Profile string
	Command []string
	// Readable are the directories that a sandbox must show for Command to work.
	Readable []string
	// ModelOption is the config option that selects a model, or "" if there is none.
	// With the value OtherModel, the model step reports "model: " and OtherModelID.
	ModelOption, OtherModel, OtherModelID string
	// Edit and Shell are the labels on its requests for those steps.
	Edit, Shell Labels
}

// Labels name the options of a permission request that allow once and reject once.
type Labels struct{ Allow, Reject string }

// All holds each agent's function, by the name of its profile.
var All = map[string]func(testing.TB) Agent{"opencode": Opencode, "codex": Codex, "gemini": Gemini, "claude": Claude}

// npmArch is this machine's architecture, as packages name it.
var npmArch = strings.Replace(runtime.GOARCH, "amd64", "x64", 1)

// Opencode is "opencode acp", with the models mock/m1 (the default) and mock/m2.
func Opencode(t testing.TB) Agent {
	t.Helper()
	labels := Labels{"Allow once", "Reject"}
	a := Agent{Profile: "opencode", ModelOption: "model", OtherModel: "mock/m2", OtherModelID: "m2", Edit: labels, Shell: labels}
	return wrap(t, a, "opencode-ai/node_modules/opencode-linux-"+npmArch+"/bin/opencode", "acp")
}

// Codex is codex-acp. A file that it edits ends in a newline.
func Codex(t testing.TB) Agent {
	t.Helper()
	a := Agent{
		Profile: "codex", ModelOption: "model", OtherModel: "gpt-5.5", OtherModelID: "gpt-5.5",
		Edit: Labels{"Yes", "No, provide feedback"}, Shell: Labels{"Yes, proceed", "No, and tell Codex what to do differently"},
	}
	return wrap(t, a, "codex-acp/node_modules/@zed-industries/codex-acp-linux-"+npmArch+"/bin/codex-acp")
}

// Gemini is "gemini --acp", which has no config options.
func Gemini(t testing.TB) Agent {
	t.Helper()
	labels := Labels{"Allow", "Reject"}
	a := Agent{Profile: "gemini", Edit: labels, Shell: labels}
	return wrap(t, a, "gemini-cli/node_modules/@google/gemini-cli/bundle/gemini.js", "--acp")
}

// Claude is claude-agent-acp.
func Claude(t testing.TB) Agent {
	t.Helper()
	labels := Labels{"Allow", "Reject"}
	a := Agent{Profile: "claude", ModelOption: "model", OtherModel: "haiku", OtherModelID: "claude-haiku-4-5-20251001", Edit: labels, Shell: labels}
	return wrap(t, a, "claude-agent-acp/node_modules/@zed-industries/claude-agent-acp/dist/index.js")
}

func wrap(t testing.TB, a Agent, program string, args ...string) Agent {
	t.Helper()
	unavailable := t.Skipf
	if os.Getenv("CI") == "true" {
		unavailable = t.Fatalf
	}
	cache, _ := os.UserCacheDir() // without one, the agent is not found
	root := cmp.Or(os.Getenv("CHATBOT_TEST_AGENTS"), filepath.Join(cache, "chatbot-test-agents"))
	program = filepath.Join(root, program)
	if _, err := os.Stat(program); err != nil {
		unavailable("%s is not installed; on Linux, run .ci/install-agents: %v", a.Profile, err)
	}
	wrapper := agenttest.Build(t, "chatbot/e2e/realagent/offline")
	if out, err := exec.Command(wrapper, "probe").CombinedOutput(); err != nil {
		unavailable("%s needs a network namespace: %v: %s", a.Profile, err, out)
	}
	a.Command, a.Readable = []string{wrapper, a.Profile}, []string{filepath.Dir(wrapper), root}
	if filepath.Ext(program) == ".js" {
		node, err := exec.Command("node", "--print", "process.execPath").Output()
		if err != nil {
			unavailable("%s needs node: %v", a.Profile, err)
		}
		path := strings.TrimSpace(string(node))
		a.Command, a.Readable = append(a.Command, path), append(a.Readable, filepath.Dir(path))
	}
	a.Command = append(append(a.Command, program), args...)
	return a
}
