package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// roleVariable makes the test binary play a gateway for the test that starts it.
const roleVariable = "SANDBOX_TEST_ROLE"

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	if err := playGateway(role, os.Args[1]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func playGateway(role, script string) error {
	if role != "careless" {
		if err := Harden(); err != nil {
			return err
		}
	}
	argv := []string{"/bin/sh", "-c", script}
	if role == "confining" {
		s, err := Probe(context.Background())
		if err != nil {
			return err
		}
		if argv, err = s.Wrap(Spec{Argv: argv}); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout = []string{"PATH=/usr/bin:/bin"}, os.Stdout
	return cmd.Run()
}

func gateway(t *testing.T, role, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", script)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), roleVariable + "=" + role, "TOKEN=canary", "GOCOVERDIR=" + t.TempDir()}
	return cmd
}

// Root takes another way into the sandbox, so as root everything is tested twice.
func TestAllAgainAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the tests already run as one")
	}
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/local/bin:/usr/bin:/bin", "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	must(t, err)
}

func probe(t testing.TB) *Sandbox {
	t.Helper()
	s, err := Probe(t.Context())
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(t, err)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// layout runs script in a new directory, where "put path text" makes a file
// that only its owner can read.
func layout(t *testing.T, script string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `umask 077; put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "$2" >"$1"; chmod u+x "$1"; }`+"\n"+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func under(dir string, names ...string) []string {
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func run(t testing.TB, s *Sandbox, spec Spec) string {
	t.Helper()
	argv, err := s.Wrap(spec)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s\n%q", err, out, argv)
	}
	return strings.TrimSpace(string(out))
}

// expect runs each command in one sandbox, in dir, and checks which succeed.
func expect(t *testing.T, spec Spec, dir string, allowed, refused []string) {
	t.Helper()
	script := `cd "$1"` + "\n"
	for _, command := range allowed {
		script += fmt.Sprintf("out=$( (%s) 2>&1) || echo failed: %q \"$out\"\n", command, strings.ReplaceAll(command, "$", ""))
	}
	for _, command := range refused {
		script += fmt.Sprintf("! (%s) >/dev/null 2>&1 || echo succeeded: %q\n", command, strings.ReplaceAll(command, "$", ""))
	}
	spec.Argv = []string{"sh", "-c", script, "sh", dir}
	if out := run(t, probe(t), spec); out != "" {
		t.Error(out)
	}
}
