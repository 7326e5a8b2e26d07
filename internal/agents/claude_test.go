package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestClaudesLauncherStartsItOnceAndWithOnlyOurSettings(t *testing.T) {
	home := t.TempDir()
	launcher := filepath.Join(home, "launcher")
	adapter := []string{"sh", "-c", `IFS='|'; echo "${CLAUDE_CODE_EXECUTABLE-unset}|$*"`, "adapter"}
	if err := os.WriteFile(launcher, claudeScript(adapter), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", launcher, "--setting-sources", "project", "two  *", "", "--setting-sources=user,local")
	cmd.Env = append(claude.Env(home), "PATH="+os.Getenv("PATH"))
	out, err := cmd.Output()
	const want = "unset|--cli|--setting-sources|user|--strict-mcp-config|--setting-sources|user|two  *||--setting-sources=user\n"
	if err != nil || string(out) != want {
		t.Errorf("got %q, %v, want %q", out, err, want)
	}
}
