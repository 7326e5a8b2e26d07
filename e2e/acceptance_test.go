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
			walk(w, "Allow")

			var settings []string
			last := w.received("session/resume")
			for _, e := range w.received("session/set_config_option") {
				if len(last) == 1 && e.PID == last[0].PID {
					settings = append(settings, e.Params.ConfigID+"="+e.Params.Value)
				}
			}
			equal(w, "settings after the restart", strings.Join(settings, " "), "model_selection=scripted::m2 reasoning_effort=high permission_mode=default permission_mode=default")
			equal(w, "sessions made", len(w.received("session/new")), 1)
			equal(w, "cancels", len(w.received("session/cancel")), 1)
		})
		if s.discord && s.redis {
			continue
		}
		t.Run(name+"/opencode", func(t *testing.T) {
			s, agent := s, realagent.Opencode(t)
			s.plain, s.sandboxed = true, s.discord
			s.agent = fmt.Sprintf("profile = \"opencode\"\ncommand = %s\nreadable = %s", tomlList(agent.Command), tomlList(agent.Readable))
			s.options = "model = \"mock/m2\"\nmode = \"build\""
			w := newWorld(t, s)
			heavy <- struct{}{}
			defer func() { <-heavy }()
			w.serve()
			walk(w, "Allow once")
		})
	}
}

func tomlList(items []string) string {
	return strings.ReplaceAll(fmt.Sprintf("%q", items), `" "`, `", "`)
}

func walk(w *world, allow string) {
	// 1 and 2: a session, with the model that was chosen.
	thread := w.ask(script.Say("The word is pelican."), script.Model()).Thread
	first := w.answer(thread, 1)
	w.has(shows(first), "The word is pelican.", "m2", "demo@"+w.git(w.repo, "rev-parse", "--short=7", "HEAD"), "¬Anvil", "¬[Stop]", "¬read-only")
	session := w.sessionOf(thread)

	// 3 and 4: tools show, an edit asks, and only Allow changes a file.
	w.Reply(w.ada, thread, script.Run(script.Edit("allowed.txt", "yes")))
	button := w.button(thread, allow)
	w.has(shows(w.see(thread, "Permission")), "Ada", "allowed.txt", "+yes")
	w.see(thread, "🔧")
	equal(w, "files before the click", len(w.inWorkspaces("allowed.txt")), 0)
	w.Click(w.ada, button)
	w.has(shows(w.answer(thread, 2)), "1 tool", "[Details]")
	w.has(shows(w.see(thread, "Ada chose")), "✅", "¬[")
	equal(w, "the allowed file", strings.Join(w.inWorkspaces("allowed.txt"), "|"), "yes")
	w.reject(thread, 3)

	// 5: text streams, and a reaction stops it.
	question := w.Reply(w.ada, thread, script.Run(script.Stream()))
	w.has(shows(w.see(thread, "word2")), "[Stop]")
	w.React(w.ada, question.ID, "🛑")
	w.has(shows(w.answer(thread, 4)), "word1 word2", "Stopped by Ada", "¬[Stop]", "¬Cancelled")

	// 6: after kill -9 it is the same session, with the same model and mode.
	w.kill()
	w.serve()
	w.has(shows(w.followUp(thread, script.Recall("pelican"), script.Model())), script.Remembered, "m2", "¬could not be reopened")
	equal(w, "session", w.sessionOf(thread), session)
	w.reject(thread, 6)

	if _, err := os.Stat(filepath.Join(w.repo, "allowed.txt")); err == nil || w.git(w.repo, "status", "--porcelain", "--ignored") != "" {
		w.Error("the operator's checkout was written to")
	}
}

// reject has the thread's nth turn ask for an edit, and refuses it.
func (w *world) reject(thread ids.Thread, n int) {
	w.Helper()
	w.Reply(w.ada, thread, script.Run(script.Edit("rejected.txt", "no")))
	w.Click(w.ada, w.button(thread, "Reject"))
	w.answer(thread, n)
	w.await("the card to close", func() bool { return !strings.Contains(w.screen(thread), "[Reject]") })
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
