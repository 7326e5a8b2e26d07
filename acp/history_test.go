package acp

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

var saved = []Entry{
	{RoleUser, []Content{Text("/mcp add x"), Text("and more")}},
	{RoleTool, []Content{Text("3 files")}},
	{RoleAgent, []Content{Text("Done.")}},
}

func (a *fake) fork(before int) *Session {
	forked := async(func() (*Session, error) { return a.client.Fork(a.t.Context(), workspace, saved, before) })
	a.reply(a.expect("session/new"), `{"sessionId":"s"}`)
	return must(forked())
}

func blocksOf(t *testing.T, prompt received) []Content {
	var params struct{ Prompt []Content }
	is(t, json.Unmarshal(prompt.Params, &params), nil)
	return params.Prompt
}

func textBlocks(texts ...string) (content []Content) {
	for _, text := range texts {
		content = append(content, Text(text))
	}
	return content
}

func TestPromptAloneLeavesTheHistoryPending(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.fork(2)
		started := async(func() (*Turn, error) { return s.PromptAlone(t.Context(), Text("/context")) })
		prompt := a.expect("session/prompt")
		equal(t, blocksOf(t, prompt), textBlocks("/context"))
		a.reply(prompt, endTurn)
		finish(t, must(started()), StopEndTurn)
		equal(t, s.Pending(), saved[:2])
	})
}

func TestHistoryNotesWhatItLeavesOut(t *testing.T) {
	large, small := Image("image/png", make([]byte, maxTranscriptData)), Image("image/gif", []byte("GIF"))
	link := ResourceLink("file:///b", "", "b")
	history := []Entry{
		{RoleUser, []Content{large, TextResource("file:///log", "", strings.Repeat("x", maxTranscript))}},
		{RoleUser, []Content{Text("look"), small, Audio("audio/wav", []byte("RIFF")), link}},
	}
	equal(t, transcript(history, Capabilities{Image: true, Resource: true}), []Content{
		Text(transcriptStart),
		Text("[user]\n[image: image/png] (left out for lack of room)\n[resource: file:///log] (left out for lack of room)"),
		Text("[user]\nlook\n[image: image/gif]\n[audio: audio/wav] (left out: this agent cannot take it)\n[b: file:///b]"),
		small, link, Text(transcriptEnd),
	})
	scenarioWith(t, Options{}, noCapabilities, func(t *testing.T, a *fake) {
		s := a.session()
		s.SetPending([]Entry{{RoleUser, []Content{small}}})
		_, prompt := a.prompt(s)
		equal(t, blocksOf(t, prompt), textBlocks(transcriptStart, "[user]\n[image: image/gif] (left out: this agent cannot take it)", transcriptEnd, "go"))
	})
}

func TestForkCarriesHistoryUntilAPromptSucceeds(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.fork(2)
		a.expectSilence()
		want := textBlocks(transcriptStart, "[user]\n/mcp add x\nand more", "[tool]\n3 files", transcriptEnd, "go")

		turn, prompt := a.prompt(s)
		equal(t, blocksOf(t, prompt), want)
		a.refuse(prompt, `{"code":-32603,"message":"Overloaded"}`)
		equal(t, as[*Error](t, failure(turn)).Code, CodeInternal)
		equal(t, s.Pending(), saved[:2])

		turn, prompt = a.prompt(s)
		equal(t, blocksOf(t, prompt), want)
		a.reply(prompt, endTurn)
		finish(t, turn, StopEndTurn)
		equal(t, s.Pending(), nil)

		turn, prompt = a.prompt(s)
		equal(t, blocksOf(t, prompt), textBlocks("go"))
		var restored []Entry
		is(t, json.Unmarshal(must(json.Marshal(saved)), &restored), nil)
		s.SetPending(restored)
		a.reply(prompt, endTurn)
		finish(t, turn, StopEndTurn)
		equal(t, s.Pending(), saved)
	})
}

func TestForkIndex(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		for _, before := range []int{-1, len(saved) + 1} {
			if _, err := a.client.Fork(t.Context(), workspace, saved, before); err == nil {
				t.Errorf("forked before %d", before)
			}
		}
		equal(t, a.fork(len(saved)).Pending(), saved)
		_, prompt := a.prompt(a.fork(0))
		equal(t, blocksOf(t, prompt), textBlocks("go"))
	})
}

func TestLongHistoryIsCutOldestFirst(t *testing.T) {
	for pad := range 4 {
		newest := strings.Repeat("n", pad)
		blocks := transcript([]Entry{
			{RoleUser, []Content{Text("oldest")}},
			{RoleAgent, []Content{Text("start" + strings.Repeat("🧪", maxTranscript) + "end")}},
			{RoleUser, []Content{Text(newest)}},
		}, Capabilities{})
		equal(t, len(blocks), 5)
		cut := blocks[2].Text
		equal(t, blocks, textBlocks(transcriptStart, transcriptCut, cut, "[user]\n"+newest, transcriptEnd))
		if !strings.HasPrefix(cut, "[agent]\n🧪") || !strings.HasSuffix(cut, "end") || !utf8.ValidString(cut) || len(cut) > maxTranscript {
			t.Errorf("the cut entry has %d bytes and starts %.20q", len(cut), cut)
		}
	}
}
