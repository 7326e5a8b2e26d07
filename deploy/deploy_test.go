// Package deploy holds what runs the gateway in production. Its tests keep those
// files in step with the program.
package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"chatbot/internal/config"
)

func find(t *testing.T, file, pattern string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(pattern).FindSubmatch(data)
	if match == nil {
		t.Fatalf("%s has no %s", file, pattern)
	}
	return string(match[1])
}

func TestEachDeploymentFitsItsConfig(t *testing.T) {
	configMap := filepath.Join(t.TempDir(), "chatbot.toml")
	if err := os.WriteFile(configMap, []byte(find(t, "kubernetes.yaml", `(?s)chatbot.toml: \|\n(.*?)---`)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ file, config, grace, volume, port string }{
		{"chatbot.service", "chatbot.toml", `TimeoutStopSec=(\d+)s`, `StateDirectory=(\w+)`, ""},
		{"compose.yaml", "chatbot.toml", `stop_grace_period: (\d+)s`, `state:/var/lib/(\w+)`, `(:\d+)/readyz`},
		{"kubernetes.yaml", configMap, `terminationGracePeriodSeconds: (\d+)`, `state, mountPath: /var/lib/(\w+)`, `containerPort: (\d+)`},
	} {
		cfg, err := config.Load(config.Flags{Config: c.config})
		if err != nil {
			t.Fatal(err)
		}
		grace, _ := time.ParseDuration(find(t, c.file, c.grace) + "s")
		if need := cfg.Limits.DrainTimeout.Duration + 15*time.Second; grace < need {
			t.Errorf("%s kills after %s, and a drain may take %s", c.file, grace, need)
		}
		if !strings.HasPrefix(cfg.StateDir, "/var/lib/"+find(t, c.file, c.volume)+"/") {
			t.Errorf("%s does not keep %s", c.file, cfg.StateDir)
		}
		if c.port != "" && !strings.HasSuffix(cfg.Listen, find(t, c.file, c.port)) {
			t.Errorf("%s does not probe %s", c.file, cfg.Listen)
		}
	}
}
