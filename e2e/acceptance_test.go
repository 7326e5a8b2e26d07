package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chatbot/e2e/realagent"
	"chatbot/e2e/script"
	"chatbot/internal/ids"
)

// heavy keeps real agents from starving each other.
var heavy = make(chan struct{}, 2)

// TestAcceptance walks Anvil's own list of what a client must be able to do.
func TestAcceptance(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]setup{
		"slack/embedded":   {},
		"slack/redis":      {redis: true},
		"discord/embedded": {discord: true},
		"discord/redis":    {discord: true, redis: true},
	} {
		t.Run(name+"/anvil", func(t *testing.T) {
			s := s
			s.options = "model_selection = \"scripted::m2\"\nreasoning_effort = \"high\"\npermission_mode = \"default\""
			w := start(t, s)
			walk(w, realagent.Labels{Allow: "Allow", Reject: "Reject"}, "m2")

			var settings []string
			last := w.received("session/resume")
			for _, e := range w.received("session/set_config_option") {
				if len(last) == 1 && e.PID == last[0].PID {
					settings = append(settings, e.Params.ConfigID+"="+e.Params.Value)
				}
			}
			equal(w, "settings after the restart", strings.Join(settings, " "), "model_selection=scripted::m2 reasoning_effort=high permission_mode=default permission_mode=default")
			equal(w, "sessions made, of which one for the fork", len(w.received("session/new")), 2)
			equal(w, "cancels", len(w.received("session/cancel")), 1)
		})
	}
}

func TestAcceptanceWithRealAgents(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]setup{
		"opencode/slack/embedded": {},
		"opencode/slack/redis":    {redis: true, sandboxed: true},
		"codex/discord/embedded":  {discord: true, sandboxed: true},
		"gemini/slack/embedded":   {sandboxed: true},
		"claude/slack/redis":      {redis: true, sandboxed: true},
	} {
		t.Run(name, func(t *testing.T) {
			profile, _, _ := strings.Cut(name, "/")
			agent := realagent.All[profile](t)
			s.plain, s.options = true, `permission_mode = "ask"`
			s.agent = fmt.Sprintf("profile = %q\ncommand = %s\nreadable = %s", profile, tomlList(agent.Command), tomlList(agent.Readable))
			if agent.ModelOption != "" {
				s.options += fmt.Sprintf("\n%s = %q", agent.ModelOption, agent.OtherModel)
			}
			w := newWorld(t, s)
			heavy <- struct{}{}
			defer func() { <-heavy }()
			w.serve()
			walk(w, agent.Edit, "model: "+agent.OtherModelID)
		})
	}
}

func tomlList(items []string) string {
	return strings.ReplaceAll(fmt.Sprintf("%q", items), `" "`, `", "`)
}

func walk(w *world, labels realagent.Labels, model string) {
	// 1 and 2: a session, with the model that was chosen.
	thread := w.ask(script.Say("The word is pelican."), script.Model()).Thread
	first := w.answer(thread, 1)
	w.has(shows(first), "The word is pelican.", model, "demo@"+w.git(w.repo, "rev-parse", "--short=7", "HEAD"), "¬Anvil", "¬[Stop]", "¬read-only")
	session := w.sessionOf(thread)

	// 3 and 4: tools show, an edit asks, and only Allow changes a file.
	w.Reply(w.ada, thread, script.Run(script.Edit("allowed.txt", "yes")))
	button := w.button(thread, labels.Allow)
	w.has(shows(w.see(thread, "Permission")), "Ada", "allowed.txt", "+yes")
	w.see(thread, "🔧")
	equal(w, "files before the click", len(w.inWorkspaces("allowed.txt")), 0)
	w.Click(w.ada, button)
	w.has(shows(w.answer(thread, 2)), "1 tool", "[Details]")
	w.has(shows(w.see(thread, "Ada chose")), "✅", "¬[")
	equal(w, "the allowed file", strings.TrimSpace(strings.Join(w.inWorkspaces("allowed.txt"), "|")), "yes")
	w.reject(thread, labels.Reject, 3)

	// 5: text streams, and a reaction stops it.
	question := w.Reply(w.ada, thread, script.Run(script.Stream()))
	w.see(thread, "word2")
	w.button(thread, "Stop")
	w.React(w.ada, question.ID, "🛑")
	w.has(shows(w.answer(thread, 4)), "word1 word2", "Stopped by Ada", "¬[Stop]", "¬Cancelled")
	equal(w, "the answer after a cancel", w.followUp(thread, script.Say("Still here.")).Body, "Still here.")

	// 6: after kill -9 it is the same session, with the same model and mode.
	w.kill()
	w.serve()
	w.has(shows(w.followUp(thread, script.Recall("pelican"), script.Model())), script.Remembered, model, "¬could not be reopened")
	equal(w, "session", w.sessionOf(thread), session)
	w.reject(thread, labels.Reject, 7)

	// A fork knows the conversation, and has the files.
	fork := w.fork(thread, "!fork")
	w.has(w.followUp(fork, script.Recall("pelican")).Body, script.Remembered)
	equal(w, "copies of the allowed file", len(w.inWorkspaces("allowed.txt")), 2)

	if _, err := os.Stat(filepath.Join(w.repo, "allowed.txt")); err == nil || w.git(w.repo, "status", "--porcelain", "--ignored") != "" {
		w.Error("the operator's checkout was written to")
	}
}

// reject has the thread's nth turn ask for an edit, and refuses it.
func (w *world) reject(thread ids.Thread, label string, n int) {
	w.Helper()
	w.Reply(w.ada, thread, script.Run(script.Edit("rejected.txt", "no")))
	w.Click(w.ada, w.button(thread, label))
	w.answer(thread, n)
	w.await("the card to close", func() bool { return !strings.Contains(w.screen(thread), "["+label+"]") })
	equal(w, "rejected files", len(w.inWorkspaces("rejected.txt")), 0)
}

func (w *world) sessionOf(thread ids.Thread) string {
	_, rest, _ := strings.Cut(w.cli("sessions", "show", string(thread)), "Session:")
	id, _, _ := strings.Cut(rest, "\n")
	if strings.TrimSpace(id) == "" {
		w.Fatal("the thread has no session")
	}
	return id
}
