package tasks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatbot/internal/agents"
	"chatbot/internal/config"
)

func load(t *testing.T, text string) (Set, error) {
	file := filepath.Join(t.TempDir(), "c.toml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(config.Flags{Config: file})
	if err != nil {
		t.Fatal(err)
	}
	return Load(c, []string{"stop"})
}

func TestAMistakeIsBlamedOnItsLine(t *testing.T) {
	const fine = "\ndescription = \"d\"\nprompt = \"p\"\n"
	for text, want := range map[string]string{
		"[commands.stop]" + fine:                                      "c.toml:1: commands.stop: that is one of the gateway's own",
		"[commands.My_Own]" + fine:                                    "c.toml:1: commands.My_Own: a name is",
		"[commands.x]" + fine + `mode = "bypassPermissions"`:          "c.toml:4: commands.x.mode",
		"[commands.x]\nprompt = \"p\"":                                "c.toml:1: commands.x.description",
		"[commands.x]\ndescription = \"d\"":                           "c.toml:1: commands.x.prompt",
		"[commands.review]\nprompt = \"{{.Input\"":                    "c.toml:2: commands.review.prompt",
		"[commands.review]\nprompt = \"{{if .Input}}{{.PR}}{{end}}\"": "The fields are",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryPromptHoldsItsInputOnceOnLinesOfItsOwn(t *testing.T) {
	set, err := load(t, "[commands.issue]\nprompt = \"Write {{.Input}} up\"\n[commands.x]\ndescription = \"d\"\nprompt = \"p\"")
	if err != nil || len(set) != 4 {
		t.Fatal(set, err)
	}
	input := Quote("It", "```\nhi")
	for _, task := range set {
		text := task.Prompt(Fields{Input: input})
		if strings.Count(text+"\n", "\n"+input+"\n") != 1 || task.Mode != agents.ReadOnly {
			t.Errorf("%s, %s: %q", task.Name, task.Mode, text)
		}
		if strings.Contains(text, "`Title: …`") != (task.Name == Issue) {
			t.Errorf("%s: %q", task.Name, text)
		}
	}
}

func TestAFieldIsFilledOnceHoweverItIsWritten(t *testing.T) {
	task := Task{template: "{{repo}}, {{ .Repo }}, {{ASKER}}"}
	if got, want := task.Prompt(Fields{Repo: "shop", Asker: "{{repo}} $1"}), "shop, shop, {{repo}} $1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseDraft(t *testing.T) {
	for answer, want := range map[string]string{
		"Title: A\n\nB\nTitle: C":        "A|B\nTitle: C|marked",
		"Here.\n\n**Title:** `a` b\r\nB": "`a` b|B|marked",
		"# A\nB":                         "A|B",
		"No.\n```\ntitle: x\n```":        "No.|```\ntitle: x\n```",
	} {
		title, body, marked := ParseDraft(answer)
		got := title + "|" + body
		if marked {
			got += "|marked"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", answer, got, want)
		}
	}
}
