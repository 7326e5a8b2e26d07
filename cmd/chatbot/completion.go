package main

import (
	"github.com/spf13/cobra"

	"chatbot/internal/agents"
)

// addCompletion adds the command that prints completion scripts, and tells those
// what each flag takes. Call it once root has its other commands.
func addCompletion(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	words := func(choices ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	}
	values := map[string]cobra.CompletionFunc{
		"config":     cobra.FixedCompletions([]string{"toml"}, cobra.ShellCompDirectiveFilterFileExt),
		"repo":       cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		"agent":      words(agents.Names()...),
		"log-level":  words("debug", "info", "warn", "error"),
		"log-format": words("text", "json"),
	}
	for _, cmd := range root.Commands() {
		for flag, complete := range values {
			_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails for a flag that it does not have
		}
		if cmd.Name() == "completion" {
			cmd.Example = "  source <(chatbot completion bash)\n  chatbot completion fish > ~/.config/fish/completions/chatbot.fish"
		}
	}
}
