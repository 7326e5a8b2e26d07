package intake

import (
	"os"
	"strings"
	"testing"

	"chatbot/internal/access"
	"chatbot/internal/ids"
)

func parsed(text string, slash bool) string {
	r := &request{Intake: &Intake{Policy: &access.Policy{Repos: map[string][]ids.Channel{"web": nil}}}, slash: slash}
	switch c := r.parse(text); {
	case c.command != nil:
		return c.command.Name + "(" + c.argument + ")"
	case c.unknown != "":
		return c.unknown + "? " + c.near
	default:
		return "question"
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string][2]string{ // as a message, and after the slash
		"STOP!":                            {"stop()", "stop()"},
		"\u00a0Help? ":                     {"help()", "help()"},
		"!stop now":                        {"stop(now)", "stop(now)"},
		"stop words":                       {"question", "stop(words)"},
		"new":                              {"question", "new()"},
		"! New":                            {"new()", "new()"},
		"stop the server how?":             {"question", "question"},
		"!stop the server how?":            {"question", "question"},
		"new endpoints: where do they go?": {"question", "question"},
		"!ask\nstop":                       {"ask(stop)", "ask(stop)"},
		"!verbose Off":                     {"verbose(Off)", "verbose(Off)"},
		"!verbose logging is broken":       {"question", "question"},
		"repo Web: why?":                   {"question", "repo(Web: why?)"},
		"repo layout: why?":                {"question", "question"},
		"stauts":                           {"question", "stauts? status"},
		"hello":                            {"question", "question"},
		"!verbos on":                       {"verbos? verbose", "verbos? verbose"},
		"!frobnicate":                      {"frobnicate? ", "frobnicate? "},
		"!important is overused, why?":     {"question", "question"},
		"!= or ==?":                        {"question", "question"},
	} {
		if got := [2]string{parsed(text, false), parsed(text, true)}; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("!repo web why?", true)
	f.Fuzz(func(t *testing.T, text string, slash bool) {
		if got := parsed("why "+text+" ?", slash); got != "question" {
			t.Errorf("a question was taken for %s", got)
		}
		parsed(text, slash)
	})
}

func TestTheManualListsEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../docs/chat.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range commands {
		if !strings.Contains(string(manual), "| `"+c.Name) {
			t.Errorf("docs/chat.md lacks %s", c.Name)
		}
	}
}
