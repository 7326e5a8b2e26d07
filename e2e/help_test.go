package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// completions is what a shell is offered for the last word.
func (w *world) completions(words ...string) (offers []string, directive string) {
	out, err := w.command(append([]string{"__completeNoDesc"}, words...)...).Output()
	w.must(err)
	offers = strings.Fields(string(out))
	return offers[:len(offers)-1], offers[len(offers)-1]
}

func TestEveryHelpHasExamplesThatNameRealFlags(t *testing.T) {
	w := newWorld(t, setup{})
	var walk func(path ...string)
	walk = func(path ...string) {
		help := w.cli(slices.Concat(path, []string{"--help"})...)
		_, examples, found := strings.Cut(help, "Examples:\n")
		equal(w, "examples for "+strings.Join(path, " "), found, true)
		examples, rest, _ := strings.Cut(examples, "\n\n")
		for word := range strings.FieldsSeq(examples) {
			if len(path) > 0 && strings.HasPrefix(word, "--") {
				w.has(strings.ReplaceAll(rest, "[=true|false]", ""), strings.Split(word, "=")[0]+" ")
			}
		}
		if strings.Contains(help, "Available Commands:") && !slices.Contains(path, "completion") {
			commands, _ := w.completions(slices.Concat(path, []string{""})...)
			for _, command := range slices.DeleteFunc(commands, func(c string) bool { return c == "help" }) {
				walk(slices.Concat(path, []string{command})...)
			}
		}
	}
	walk()
}

func TestCompletion(t *testing.T) {
	w := newWorld(t, setup{})
	for typed, want := range map[string]string{
		"ser": "serve :4", "sessions ex": "export :4", "manifest d": "discord :4", "serve --log-format ": "text json :4",
		"chat --agent ": "anvil claude codex demo gemini opencode :4", "sessions show --config ": "toml :8", "audit --user ": ":4",
	} {
		offers, directive := w.completions(strings.Split(typed, " ")...)
		equal(w, "after "+typed, strings.Join(append(offers, directive), " "), want)
	}
	if _, err := exec.LookPath("bash"); err == nil {
		bash := exec.Command("bash", "-c", "source /dev/stdin && complete -p chatbot")
		bash.Stdin = strings.NewReader(w.cli("completion", "bash"))
		out, _ := bash.CombinedOutput()
		w.has(string(out), "-F __start_chatbot chatbot")
	}
}
