package secret

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readSaved(t *testing.T, text string) (map[string]Secret, error) {
	path := filepath.Join(t.TempDir(), "chatbot.secrets")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(path, []string{"BOT_TOKEN", "REDIS_URL"})
}

func TestASecretsFileAsPeopleSaveIt(t *testing.T) {
	want := map[string]Secret{"BOT_TOKEN": "hunter2", "REDIS_URL": "redis://:$é@host?db=1"}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(Format(want)))
	for _, text := range []string{
		string(Format(want)),
		utf16,
		"\ufeffexport bot_token = “hunter2” # ours\r\n\r\n  # old\r\nREDIS_URL='redis://:$é@host?db=1'\u00a0",
	} {
		if got, err := readSaved(t, text); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q is misread: %v", text, err)
		}
	}
}

func TestAFaultInASecretsFileIsNamedButNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"BOT_TOKEN=\nhunter2":                  ":2: write NAME=value",
		"hunter2==":                            ":1: write NAME=value",
		"BOT_TOKN=hunter2":                     "did you mean BOT_TOKEN",
		"BOT_TOKEN=hunter2\nBOT_TOKEN=hunter3": ":2: BOT_TOKEN is set twice",
	} {
		if _, err := readSaved(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ToLower(err.Error()), "hunter") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
