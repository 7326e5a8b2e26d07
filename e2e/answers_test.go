package e2e

import (
	"fmt"
	"strings"
	"testing"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// bodies waits for a thread's first answer, and returns the text of its posts.
func (w *world) bodies(thread ids.Thread) (all []string) {
	w.Helper()
	w.answer(thread, 1)
	w.await("no post to be growing", func() bool { return !strings.Contains(w.screen(thread), "[Stop]") })
	for _, p := range w.Posts(thread) {
		if p.Body != "" {
			all = append(all, p.Body)
		}
	}
	return all
}

func (w *world) file(thread ids.Thread, suffix string) (file simtest.Post) {
	w.Helper()
	w.await("a file", func() bool {
		for _, p := range w.Posts(thread) {
			if strings.HasSuffix(p.FileName, suffix) {
				file = p
			}
		}
		return file.FileName != ""
	})
	return file
}

func TestALongAnswerContinuesInFurtherPosts(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		posts := w.bodies(w.ask(script.Lines(300)).Thread)
		if len(posts) < 3 {
			w.Errorf("%d posts", len(posts))
		}
		equal(w, "words", strings.Join(strings.Fields(strings.Join(posts, "\n")), " "), strings.Join(strings.Fields(script.NumberedLines(300)), " "))
	})
}

func TestCodeIsSplitWithoutBeingChanged(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		var code strings.Builder
		for i := 0; code.Len() < 5500; i++ {
			fmt.Fprintf(&code, "\tif a[%d] < b && *p {\n\t\t# f(**a, **b)\n\t}\n", i)
		}
		w.write("code.md", "```go\n"+code.String()+"```\n")
		var joined string
		for _, post := range w.bodies(w.ask(script.Read(w.dir + "/code.md")).Thread) {
			inner, opens := strings.CutPrefix(post, "```go\n")
			inner, closes := strings.CutSuffix(inner, "```")
			equal(w, "a post opens and closes its fence", opens && closes, true)
			joined += inner
		}
		equal(w, "code", joined, code.String())
	})
}

func TestAHugeAnswerContinuesInAFile(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		thread := w.ask(script.Markdown(300_000)).Thread
		equal(w, "file", w.file(thread, ".md").File, script.VariedMarkdown(300_000))
		if posts := w.bodies(thread); len(posts) > 8 {
			w.Errorf("%d posts", len(posts))
		}
		w.has(shows(w.answer(thread, 1)), "The whole text")
	})
}

func TestAgentTextPingsNobody(t *testing.T) {
	onBoth(t, setup{}, func(w *world) {
		_, ada, _ := strings.Cut(string(w.ada), ":")
		loud := "@everyone @here <@&42> <!channel> <@" + ada + "> https://example.test/leak"
		gate, open := w.gate()
		thread := w.ask(script.Chunks(loud+" <!chan", "nel> `"+loud+"`"), script.Plan(0, loud), script.Tool(loud), script.Think(loud), gate).Thread
		w.see(thread, "💭")
		open()
		w.answer(thread, 1)
		w.told(w.ada, "tool call", func() { w.Click(w.ada, w.button(thread, "Details")) })
		equal(w, "pings", strings.Join(w.Pings(), " "), "")
	})
}

func TestSecretsAreScrubbedEverywhere(t *testing.T) {
	const key = "sk-or-v1-0123456789abcdef"
	onBoth(t, setup{env: []string{"OPENROUTER_API_KEY=" + key}}, func(w *world) {
		_, token, _ := strings.Cut(w.Env()[0], "=")
		w.write("leak", "token "+token)
		thread := w.ask(
			script.Chunks("key "+key[:9], key[9:]+" end"), script.Read(w.dir+"/leak"), script.Tool("curl "+key),
			script.Edit("k.txt", key), script.Error(-32603, "bad key "+key),
		).Thread
		w.Click(w.ada, w.button(thread, "Allow"))
		w.answer(thread, 1)
		w.Reply(w.ada, thread, "!diff")
		patch := w.file(thread, ".patch").File
		// The question itself holds the key, in two halves and encoded.
		everything := strings.Join([]string{w.screen(thread), patch, w.gateway.log(), w.cli("audit"), w.cli("sessions", "export", string(thread))}, "\n")
		w.has(everything, "¬"+key, "¬"+token, "key [secret] end", "+[secret]")
	})
}

func TestEveryEndingIsPutInPlainWordsAndTheThreadGoesOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		step script.Step
		want []string
	}{
		"length":        {script.Stop("max_tokens"), []string{"limit on length"}},
		"steps":         {script.Stop("max_turn_requests"), []string{"limit on steps"}},
		"refusal":       {script.Stop("refusal"), []string{"declined"}},
		"unknown":       {script.Stop("bored"), []string{"bored"}},
		"error":         {script.Error(-32603, "out of quota"), []string{"reported an error", "out of quota", "[Retry]", "ref "}},
		"model failure": {script.Fail("HTTP 500"), []string{"could not answer", "HTTP 500", "[Retry]", "¬**Error"}},
		"crash":         {script.Crash(), []string{"crashed (exit status 3)", "[Retry]"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			thread := w.ask(script.Junk(), script.Say("So far"), c.step).Thread
			ending := shows(w.answer(thread, 1))
			w.has(ending, append(c.want, "So far")...)
			if _, ref, ok := strings.Cut(ending, "ref "); ok {
				w.has(w.gateway.log(), `msg="turn failed" thread=`+string(thread)+" turn="+ref[:12])
			}
			equal(w, "next answer", w.followUp(thread, script.Say("Fine")).Body, "Fine")
		})
	}
}

func TestAnvilWithNoModelIsAFailure(t *testing.T) {
	w := start(t, setup{switches: agenttest.Switches{NoModel: true}})
	w.has(shows(w.answer(w.ask(script.Say("hi")).Thread, 1)), "No model is ready yet", "[Retry]", "¬Checking model")
}

func TestErrorsHoldNoHostPath(t *testing.T) {
	w := start(t, setup{})
	w.has(shows(w.answer(w.ask(script.Cwd(), script.Error(-32603, "cannot open "+w.state+"/store.db")).Thread, 1)), "cwd: .", "store.db", "¬"+w.dir)
}
