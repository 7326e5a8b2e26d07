package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"chatbot/e2e/script"
	"chatbot/e2e/scriptedagent/agenttest"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// footer matches the last note of a finished turn.
var footer = regexp.MustCompile(`(^|· )([\d.]+s|\d+m( \d+s)?)( ·|$)`)

func (w *world) await(what string, holds func() bool) {
	w.Helper()
	simtest.Await(w.T, w.Chat, what, holds)
}

// ask has Ada start a thread.
func (w *world) ask(steps ...script.Step) simtest.Sent {
	return w.Mention(w.ada, w.general, script.Run(steps...))
}

// followUp has Ada reply, and returns the finished answer.
func (w *world) followUp(thread ids.Thread, steps ...script.Step) simtest.Post {
	w.Helper()
	n := len(w.answers(thread))
	w.Reply(w.ada, thread, script.Run(steps...))
	return w.answer(thread, n+1)
}

// answers returns the posts that end a turn.
func (w *world) answers(thread ids.Thread) []simtest.Post {
	return slices.DeleteFunc(w.Posts(thread), func(p simtest.Post) bool {
		return len(p.Notes) == 0 || !footer.MatchString(p.Notes[len(p.Notes)-1])
	})
}

// answer waits for the end of a thread's nth turn.
func (w *world) answer(thread ids.Thread, n int) simtest.Post {
	w.Helper()
	w.await(fmt.Sprint("answer ", n), func() bool { return len(w.answers(thread)) >= n })
	return w.answers(thread)[n-1]
}

// see waits for a post that shows some text, and returns the last that does.
func (w *world) see(thread ids.Thread, text string) (post simtest.Post) {
	w.Helper()
	w.await("a post with "+text, func() bool {
		for _, p := range w.Posts(thread) {
			if strings.Contains(shows(p), text) {
				post = p
			}
		}
		return post.ID != ""
	})
	return post
}

// button waits for a button, and returns the last of that label.
func (w *world) button(thread ids.Thread, label string) (found simtest.Button) {
	w.Helper()
	w.await("a button "+label, func() bool {
		for _, p := range w.Posts(thread) {
			for _, b := range p.Buttons {
				if b.Label == label {
					found = b
				}
			}
		}
		return found.Label != ""
	})
	return found
}

// told does something, and waits for a new private reply that holds some text.
func (w *world) told(user ids.User, text string, act func()) (reply string) {
	w.Helper()
	n := len(w.Private(user))
	act()
	w.await("a private reply with "+text, func() bool {
		replies := w.Private(user)[n:]
		i := slices.IndexFunc(replies, func(r string) bool { return strings.Contains(r, text) })
		if i >= 0 {
			reply = replies[i]
		}
		return i >= 0
	})
	return reply
}

// shows is all that a post shows, with each menu and button in brackets.
func shows(p simtest.Post) string {
	parts := slices.Concat([]string{p.Body, p.FileName}, p.Notes)
	for _, m := range p.Menus {
		parts = append(parts, "<"+m.Label+">")
	}
	for _, b := range p.Buttons {
		parts = append(parts, "["+b.Label+"]")
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}

func (w *world) screen(thread ids.Thread) string {
	var posts []string
	for _, p := range w.Posts(thread) {
		posts = append(posts, shows(p))
	}
	return strings.Join(posts, "\n────\n")
}

// has checks that text holds each part, except those that start with "¬", which it must not.
func (w *world) has(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "¬"); strings.Contains(text, part) == absent {
			w.Errorf("want %q to be there: %t; in:\n%.3000s", part, !absent, text)
		}
	}
}

func equal[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// received returns the calls of one method that agents have had.
func (w *world) received(method string) []agenttest.Entry {
	return w.agent.Entries(w.T, agenttest.Received(method))
}

func (w *world) prompts() []agenttest.Entry { return w.received("session/prompt") }

// prompted waits for the nth prompt to reach an agent.
func (w *world) prompted(n int) agenttest.Entry {
	w.Helper()
	return w.agent.AwaitN(w.T, "a prompt", n, agenttest.Received("session/prompt"))[n-1]
}

// decisions returns what agents were answered to their permission requests.
func (w *world) decisions() string {
	var all []string
	for _, e := range w.agent.Entries(w.T, agenttest.Decided) {
		all = append(all, strings.TrimSpace(e.Result.Outcome.Outcome+" "+e.Result.Outcome.OptionID))
	}
	return strings.Join(all, ", ")
}

// gate returns a step that holds a turn, and what lets it go on.
func (w *world) gate() (script.Step, func()) {
	return script.Await(w.dir + "/gate"), func() { w.write("gate", "") }
}
