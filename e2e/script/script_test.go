package script

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestEveryStepSurvivesChat(t *testing.T) {
	const text = "a  *b* _c_ `d` <@e> & ; run: 100% 🧪\n\t"
	steps := []Step{
		Say(text), Edit("a b", ""), Shell(text), Stream(), Recall("x"), Model(), Call("t", "{}"),
		Chunks("", text), Lines(3), Markdown(9), Words(0.5, time.Minute), Serial(100, 40, time.Second, 5), Think(text), Plan(1, text),
		Tool(text), Tools(2), Escalate(text), Ask(text, Option{"k1", "allow_once", text}), AskTwo("a b", "c"),
		Silence(), IgnoreCancel(), Await("f"), Crash(), Stop("max_tokens"), Error(-1, text), Fail(text),
		Cost(0.25), Mode(), Env(), Cwd(), Echo(), Read("f"), Junk(),
		Blocks(), Image(), ToolImage(), Resource("a b", "text/plain", text), Form(text, Field{Name: text}),
		Visit(text, "https://example.test/#a"), Withdraw(text, "."), Set("a", "(b)"), Title(text), Options(), MCP(),
	}
	if len(steps) != len(signatures) {
		t.Errorf("%d builders for %d verbs", len(steps), len(signatures))
	}
	question := Run(steps...)
	if strings.ContainsAny(question, "<>&*_`~[]#@|\\\n") {
		t.Errorf("a platform could alter %q", question)
	}
	want := Script{Steps: steps, Before: "Earlier:\n> run: crash\n"}
	if diff := cmp.Diff(want, Parse(want.Before+"Ann: "+question+"\nBe brief.")); diff != "" {
		t.Error(diff)
	}
}

func TestMissingAndFaultyScriptsSaySo(t *testing.T) {
	for prompt, want := range map[string]string{
		"hello":                DefaultAnswer,
		"run:":                 "empty step",
		"run: say a ; dance":   `"dance": no such step`,
		"run: edit a.txt":      "wrong number",
		"run: model m2":        "wrong number",
		"run: ask title k1":    "wrong number",
		"run: form m a true":   "wrong number",
		"run: form m a true {": "not JSON",
		"run: lines many":      "invalid syntax",
		"run: words 1 forever": "invalid duration",
		"run: say 100%":        "invalid URL escape",
	} {
		if steps := Parse(prompt).Steps; len(steps) != 1 || !strings.Contains(steps[0].Text(0), want) {
			t.Errorf("%q gave %v, want it to say %q", prompt, steps, want)
		}
	}
}

func TestRecall(t *testing.T) {
	for _, c := range []struct{ history, before, want string }{
		{"", "", Forgotten},
		{"run: recall pelican", "run: recall pelican\n", Forgotten},
		{"a pelican", "", Remembered},
		{"", "a pelican\n", Remembered},
	} {
		if got := Parse(c.before+Run(Recall("pelican"))).Recall("pelican", c.history); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTextsHaveTheirSizes(t *testing.T) {
	if got := len(NumberedLines(300)); got != 300*31 {
		t.Errorf("300 lines take %d bytes", got)
	}
	if text := VariedMarkdown(5000); len(text) != 5000 || strings.Count(text, "```")%2 != 0 {
		t.Errorf("%d bytes, or an open fence:\n%s", len(text), text)
	}
}

func TestWordsKeepTheirPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var got []string
		voice := Voice{Send: func(chunk string) { got = append(got, chunk+time.Since(start).String()) }}
		voice.Words(t.Context(), 0.5, 6*time.Second)
		voice.Report("at ")
		if diff := cmp.Diff([]string{"word1 0s", "word2 2s", "word3 4s", "\nat \n6s"}, got); diff != "" {
			t.Error(diff)
		}
	})
}
