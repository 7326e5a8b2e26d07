package secret

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestASecretNeverPrints(t *testing.T) {
	holder := struct{ Token Secret }{"hunter2"}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s %q", holder, holder, holder, holder.Token, holder.Token)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "holder", holder, "token", holder.Token)
	if strings.Contains(out.String(), "hunter2") {
		t.Error(out.String())
	}
}

func TestTakeCleansWhatWasPastedAndRemovesTheVariable(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(file, []byte("\ufeffxoxb-1\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("A", " “xoxb-1” ")
	t.Setenv("B_FILE", file)
	for _, name := range []string{"A", "B"} {
		if got, _, err := Take(name); got != "xoxb-1" || err != nil || os.Getenv(name) != "" {
			t.Errorf("Take(%s) = %q, %v", name, string(got), err)
		}
	}
	t.Setenv("B", "other")
	if _, _, err := Take("B"); err == nil {
		t.Error("a variable and a file that disagree were taken")
	}
}

func TestScrubber(t *testing.T) {
	s := NewScrubber("short", `pass"word-1`, "redis://:p%40ssword99@db:6379", "https://ghp_tokentoken@host/x.git", "https://example.test/plain")
	for text, want := range map[string]string{
		"short":                      "short",
		`{"k":"pass\"word-1"}`:       `{"k":"[secret]"}`,
		"AUTH p@ssword99 at db:6379": "AUTH [secret] at db:6379",
		"ghp_tokentoken":             "[secret]",
		"https://example.test/plain": "https://example.test/plain",
	} {
		if got := s.Replace(text); got != want {
			t.Errorf("Replace(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAStreamScrubsTheSameWhereverItIsCut(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	s := NewScrubber("abababab", "ababababcd", "cdcdabab")
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "ab", "abab", "cd", "c", " ", "bababa"})).Draw(t, "pieces")
		stream, got := Stream{Scrubber: s}, ""
		for _, piece := range pieces {
			got += stream.Write(piece)
		}
		if got, want := got+stream.Flush(), s.Replace(strings.Join(pieces, "")); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAKeyInUseOutlastsRenewedLogins(t *testing.T) {
	const key = "the-providers-key"
	s := NewScrubber()
	s.Learn(key)
	var logins []Secret
	for n := range maxLearnt - 1 {
		logins = append(logins, Secret(fmt.Sprint("old-login-", n)))
	}
	s.Learn(logins...)
	s.Learn(key, "the-newest-login")
	if got, want := s.Replace(key+" the-newest-login old-login-0"), "[secret] [secret] old-login-0"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoginsAndWebhooksAreLearnt(t *testing.T) {
	s := NewScrubber("https://hooks.example.test/services/T000/unguessable")
	s.Learn(Find([]byte(`{"tokens": {"refresh_token": "rt-0123456789abcdef"}, "api_key_env": "SOME_LONG_VARIABLE_NAME"}`))...)
	const text = "rt-0123456789abcdef SOME_LONG_VARIABLE_NAME /services/T000/unguessable"
	if got, want := s.Replace(text), "[secret] SOME_LONG_VARIABLE_NAME [secret]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
