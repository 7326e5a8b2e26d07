package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"chatbot/internal/ids"
	"chatbot/internal/records"
	"chatbot/sessions"
)

func auditCommand() *cobra.Command {
	var o options
	var thread, user, since, until string
	cmd := &cobra.Command{
		Use: "audit", Short: "Print the audit log as JSON Lines, oldest first", Args: cobra.NoArgs,
		Example: "  chatbot audit --since 24h\n  chatbot audit --user slack:U123 --since 2027-01-01 --until 2027-02-01",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			filter := sessions.Filter{Thread: ids.Thread(strings.TrimSpace(thread))}
			if filter.Since, err = records.ParseTime(since); err != nil {
				return fmt.Errorf("--since: %w", err)
			}
			if filter.Until, err = records.ParseTime(until); err != nil {
				return fmt.Errorf("--until: %w", err)
			}
			if user != "" {
				if user, _, err = idParsers().Parse(user); err != nil {
					return fmt.Errorf("--user: %w", err)
				}
				filter.User = ids.User(user)
			}
			return o.visit(cmd.Context(), func(_ *settings, store *sessions.Store, out io.Writer) error {
				return records.Audit(cmd.Context(), store, filter, out)
			})
		},
	}
	o.addConfigFlag(cmd)
	cmd.Flags().StringVar(&thread, "thread", "", "only the events of the thread with this `id`")
	cmd.Flags().StringVar(&user, "user", "", "only the events of the person with this `id`")
	cmd.Flags().StringVar(&since, "since", "", "only events from this `time` on: an age (24h, 7d), a UTC date, or RFC 3339")
	cmd.Flags().StringVar(&until, "until", "", "only events before this `time`")
	return cmd
}
