package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"chatbot/internal/state"
	"chatbot/internal/view"
)

func migrateCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use: "migrate", Short: "Copy the embedded store's threads to Redis", Args: cobra.NoArgs,
		Long: `Copy all that the embedded store in state_dir holds to the Redis of REDIS_URL.

Stop the gateway first. Threads that Redis has already are left alone, and so is
the file. If the command is interrupted, run it again.`,
		Example: "  REDIS_URL=redis://:password@host chatbot migrate --config /etc/chatbot.toml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := o.load()
			if err != nil {
				return err
			}
			if s.secrets[redisURL] == "" {
				return errors.New("set REDIS_URL to the Redis that is to have the threads")
			}
			moved, err := state.Migrate(cmd.Context(), s.StateDir, s.secrets[redisURL])
			if err != nil {
				return err
			}
			fmt.Printf("Copied %s to Redis. The audit log and today's usage are there too.\n", view.Count(moved.Threads, "thread"))
			if moved.Earlier > 0 {
				fmt.Printf("An earlier run had copied %s.\n", view.Count(moved.Earlier, "thread"))
			}
			for _, id := range moved.Left {
				fmt.Printf("Not copied: %s. Redis has a thread of that id already, and keeps it.\n", id)
			}
			fmt.Printf("Next, run `chatbot serve` with this REDIS_URL and the same state_dir, which has the threads' files.\n"+
				"%s is unchanged. Delete it once all is well: `forget` and retention no longer reach it.\n", state.File(s.StateDir))
			return nil
		},
	}
	o.addConfigFlag(cmd)
	return cmd
}
