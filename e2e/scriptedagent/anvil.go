package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

const noModelText = "No model is ready yet.\n\n- `/setup codex`\n- `/setup openrouter`\n- `/setup local`\n"

// Anvil's slash commands: those that work during a turn, and the rest.
var (
	anytimeCommands = []string{"context", "usage", "setup", "fast", "permissions", "mcp", "plugin", "pr-create"}
	commands        = slices.Concat(anytimeCommands, []string{"loop", "goal", "rewind", "compact"})
)

// greet sends what Anvil sends on timers after a session opens. The agent's lock keeps
// it behind the response.
func (a *agent) greet(s *session) {
	greeted := make(chan struct{})
	s.greeted = greeted
	go func() {
		defer close(greeted)
		time.Sleep(100 * time.Millisecond)
		a.mu.Lock()
		banner := fmt.Sprintf("Anvil is ready.\n\nModel: `%s`. Send `/setup` to change it.\n", s.config[modelID])
		if a.NoModel {
			a.say(s, "Checking model providers for this session...\n")
			banner = noModelText
		}
		var available []object
		for _, name := range commands {
			available = append(available, object{"name": name, "description": "Run /" + name})
		}
		a.update(s, "available_commands_update", object{"availableCommands": available})
		a.update(s, "usage_update", s.usage())
		a.mu.Unlock()
		time.Sleep(50 * time.Millisecond)
		a.say(s, banner)
	}()
}

// slashCommand returns the built-in command that Anvil sees in a prompt, if any.
func slashCommand(prompt string) (name string, args []string) {
	rest, slashed := strings.CutPrefix(strings.TrimSpace(prompt), "/")
	words := strings.Fields(rest)
	if !slashed || len(words) == 0 || !slices.Contains(commands, strings.ToLower(words[0])) {
		return "", nil
	}
	if strings.IndexFunc(rest, unicode.IsSpace) == 0 {
		words = words[:1] // "/ rewind" matches, but without arguments
	}
	return strings.ToLower(words[0]), words[1:]
}

func (a *agent) obey(s *session, name string, args []string) {
	command := strings.Join(append([]string{"/" + name}, args...), " ")
	a.wire.note("obeyed " + command)
	answer := "Obeyed " + command + "\n"
	switch {
	case name == "context":
		answer = fmt.Sprintf("**Session context**\n\n- Directory: %s\n- Estimated tokens: %d\n", s.Cwd, s.tokens)
	case name == "compact":
		answer = fmt.Sprintf("Compacted the history from %d to %d tokens.\n", s.tokens, s.tokens/2)
		s.tokens /= 2
		a.update(s, "usage_update", s.usage())
	case name == "rewind":
		s.Turns = s.Turns[:max(0, len(s.Turns)-1)]
		a.save(s)
	case command == "/setup recap off":
		a.noRecap = true
	}
	a.say(s, answer)
}

// entitle names a session after the first line of its first prompt.
func (a *agent) entitle(s *session, prompt string) {
	if s.Title == "" {
		line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
		a.setTitle(s, fmt.Sprintf("%.80s", line))
	}
}

// endAsAnvil sends what follows the model's last word, and returns the prompt's result.
func (t *turn) endAsAnvil() object {
	a, s := t.agent, t.session
	usage := s.usage()
	meta := object{"usageByModel": object{s.config[modelID]: object{"totalTokens": s.tokens}}}
	if t.failure != "" {
		failure := "LLM request failed: " + t.failure
		a.say(s, "\n**Error:** "+failure+"\n")
		meta["turnFailure"] = object{"retryable": false, "message": failure}
	}
	if t.stop == "max_turn_requests" {
		a.say(s, "\n⏹ Stopped: the step limit was reached.\n")
	}
	if len(t.changed) > 0 && t.stop != "cancelled" && !a.noRecap {
		a.say(s, fmt.Sprintf("\n\n**Anvil Recap**\n- *Stop: %s*\n- *Tools: %d*\n- *Files changed: %s*\n",
			t.stop, len(t.tools), strings.Join(t.changed, ", ")))
	}
	usage["_meta"] = object{"anvil": meta}
	a.update(s, "usage_update", usage)
	if t.stop == "cancelled" {
		a.say(s, "Cancelled.\n")
	}
	return object{
		"stopReason": t.stop,
		"usage":      object{"totalTokens": s.tokens, "inputTokens": s.tokens - s.tokens/2, "outputTokens": s.tokens / 2},
		"_meta":      object{"anvil": object{"modelSelection": object{"model": s.config[modelID]}}},
	}
}
