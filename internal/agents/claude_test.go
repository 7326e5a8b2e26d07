package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestClaudesLauncherIsNotNamedToTheProgramThatItStarts(t *testing.T) {
	home := t.TempDir()
	launcher := filepath.Join(home, "launcher")
	adapter := []string{"sh", "-c", `echo "${CLAUDE_CODE_EXECUTABLE-unset} $*"`, "adapter"}
	if err := os.WriteFile(launcher, claudeScript(adapter), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", launcher, "two words")
	cmd.Env = append(claude.Env(home), "PATH="+os.Getenv("PATH"))
	out, err := cmd.Output()
	if want := "unset --cli --setting-sources user --strict-mcp-config two words\n"; err != nil || string(out) != want {
		t.Errorf("got %q, %v, want %q", out, err, want)
	}
}
