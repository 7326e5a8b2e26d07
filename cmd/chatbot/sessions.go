package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"chatbot/internal/ids"
	"chatbot/internal/records"
	"chatbot/sessions"
)

// maxListed keeps the usual listing quick, however many threads are stored.
const maxListed = 100

func sessionsCommand() *cobra.Command {
	var o options
	var all bool
	list := func(cmd *cobra.Command, _ []string) error {
		limit, more := maxListed, false
		if all {
			limit = math.MaxInt32
		}
		err := o.visit(cmd.Context(), func(_ *settings, store *sessions.Store, out io.Writer) (err error) {
			more, err = records.List(cmd.Context(), store, limit, out)
			return err
		})
		if more {
			fmt.Fprintln(os.Stderr, "These are the latest threads. Add --all to list the older ones too.")
		}
		return err
	}
	listCmd := &cobra.Command{Use: "list", Short: "List the threads, latest first", Example: "  chatbot sessions list --all", Args: cobra.NoArgs, RunE: list}
	cmd := &cobra.Command{
		Use: "sessions", Short: "List, show, export and delete threads", Args: cobra.NoArgs, RunE: list,
		Example: "  chatbot sessions\n  chatbot sessions export slack:C01:1767225600.000100 > thread.md",
	}
	o.addConfigFlag(cmd)
	for _, c := range []*cobra.Command{cmd, listCmd} {
		c.Flags().BoolVar(&all, "all", false, fmt.Sprint("list every thread, and not only the latest ", maxListed))
	}
	ofThread := func(use, short string, run func(context.Context, *settings, *sessions.Store, *sessions.Thread, io.Writer) error) *cobra.Command {
		return &cobra.Command{
			Use: use + " THREAD", Short: short, Example: "  chatbot sessions " + use + " slack:C01:1767225600.000100",
			RunE: func(cmd *cobra.Command, args []string) error {
				if len(args) != 1 {
					return errors.New("name one thread, as `chatbot sessions` lists them")
				}
				return o.visit(cmd.Context(), func(s *settings, store *sessions.Store, out io.Writer) error {
					t, err := store.Get(cmd.Context(), ids.Thread(strings.TrimSpace(args[0])))
					if errors.Is(err, sessions.ErrNotFound) || err == nil && t.Forgotten && t.Title == "" && cmd.Name() != "delete" {
						return fmt.Errorf("thread %s is unknown, or has been erased: `chatbot sessions` lists those that are kept", args[0])
					}
					if err != nil {
						return err
					}
					return run(cmd.Context(), s, store, t, out)
				})
			},
		}
	}
	cmd.AddCommand(
		listCmd,
		ofThread("show", "Show a thread's state, and a line for each turn",
			func(ctx context.Context, _ *settings, store *sessions.Store, t *sessions.Thread, out io.Writer) error {
				return records.Show(ctx, store, t, out)
			}),
		ofThread("export", "Print a thread's transcript as Markdown",
			func(ctx context.Context, _ *settings, store *sessions.Store, t *sessions.Thread, out io.Writer) error {
				return records.Export(ctx, store, t, out)
			}),
		ofThread("delete", "Erase a thread's transcript, workspace and agent session",
			func(ctx context.Context, s *settings, store *sessions.Store, t *sessions.Thread, out io.Writer) error {
				return records.Delete(ctx, store, t, s.StateDir, out)
			}),
	)
	return cmd
}
