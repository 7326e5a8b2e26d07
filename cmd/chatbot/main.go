// Command chatbot puts a coding agent into Slack and Discord.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"chatbot/internal/agents"
	"chatbot/internal/demoagent"
)

func main() {
	root := &cobra.Command{
		Use:           "chatbot",
		Short:         "Put a coding agent into Slack and Discord",
		Example:       "  chatbot chat --agent demo\n  chatbot init\n  chatbot doctor\n  chatbot serve",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		initCommand(), doctorCommand(),
		serveCommand(), chatCommand(), manifestCommand(), sessionsCommand(), auditCommand(), migrateCommand(),
		&cobra.Command{
			Use: "version", Short: "Print the version", Args: cobra.NoArgs, Example: "  chatbot version",
			Run: func(*cobra.Command, []string) { fmt.Println("chatbot version", version()) },
		},
		&cobra.Command{
			Use: agents.DemoCommand, Hidden: true,
			RunE: func(cmd *cobra.Command, _ []string) error { return demoagent.Run(cmd.Context(), os.Stdin, os.Stdout) },
		},
	)
	addCompletion(root)
	if err := root.ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "chatbot:", err)
		os.Exit(1)
	}
}

// release is stamped by a release build, with -ldflags "-X main.release=v1.2.3".
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
