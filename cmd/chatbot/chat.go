package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"chatbot/gateway/terminal"
	"chatbot/internal/access"
	"chatbot/internal/config"
	"chatbot/internal/ids"
	"chatbot/internal/records"
	"chatbot/internal/state"
	"chatbot/sessions"
)

// maxChats is how many chats may run at once from one state directory.
const maxChats = 16

func chatCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Talk to an agent in the terminal, as people would in a thread",
		Long: `Talk to an agent in the terminal, as people would in a thread.

The agent works in a clone, and asks before it changes anything there. Write
!diff to take its changes, and !help for the other commands. The log is
chat-1/chat.log in the state directory.`,
		Example: "  chatbot chat --agent demo\n  chatbot chat --repo ~/src/app --agent opencode\n  echo 'Where is main?' | chatbot chat",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("chat takes no arguments: type the question once it has started, or pipe it in")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return chat(ctx, &o)
		},
	}
	o.addRunFlags(cmd)
	return cmd
}

func chat(ctx context.Context, o *options) error {
	o.DefaultRepo = config.CheckoutOf(".")
	s, err := o.load()
	if err != nil {
		return err
	}
	if len(s.Repos) == 0 {
		return errors.New("this is not in a git repository: add --repo with a path or URL (`--repo .` uses a read-only copy of this folder)")
	}
	// Its mistakes are worth hearing of here, but the operator may use every repo.
	if _, err := s.Policy(idParsers()); err != nil {
		return err
	}
	policy := &access.Policy{Admins: access.List{Users: []ids.User{terminal.Operator}}, Repos: map[string][]ids.Channel{}}
	for name := range s.Repos {
		policy.Repos[name] = nil
	}
	dir, err := lockChatDir(s.StateDir)
	if err != nil {
		return s.Blame("state_dir", err)
	}
	defer dir.Close()
	log, err := os.Create(filepath.Join(dir.Path, "chat.log")) // on the screen it would break up the answer
	if err != nil {
		return err
	}
	defer log.Close()
	r, err := assemble(ctx, o, s, dir, policy, true, log)
	if err != nil {
		return err
	}
	defer r.Store.Close()

	for name, repo := range r.Repos {
		if !repo.Agent.Confined() {
			fmt.Fprintf(os.Stderr, "For %s, the agent runs with no sandbox: a command that you allow can do all that you can.\n", name)
		}
		if path := s.Repos[name].Path; path != "" && r.Workspaces.Uncommitted(ctx, path) {
			fmt.Fprintf(os.Stderr, "%s has uncommitted changes. The agent sees only what is committed.\n", name)
		}
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	platform := terminal.New(terminal.Config{
		In: os.Stdin, Out: os.Stdout, Interrupts: interrupts, Name: cmp.Or(os.Getenv("USER"), "operator"),
		Busy: func(ctx context.Context, id ids.Thread) (bool, error) {
			t, err := r.Store.Get(ctx, id)
			if errors.Is(err, sessions.ErrNotFound) {
				return false, nil
			}
			return err == nil && t.HasWork(), err
		},
	})
	r.Platforms[platform.Name()] = platform
	if err := r.run(ctx, ctx); err != nil {
		return err
	}
	return records.Farewell(context.WithoutCancel(ctx), r.Store, r.Workspaces, dir.Path, os.Stderr)
}

// lockChatDir keeps a chat apart from a gateway, and from other chats, that use
// the same config. It starts with no threads: their terminals are gone.
func lockChatDir(stateDir string) (*state.Dir, error) {
	for n := 1; ; n++ {
		dir, err := state.Lock(filepath.Join(stateDir, fmt.Sprint("chat-", n)))
		if err == nil {
			return dir, dir.Reset()
		}
		if !errors.Is(err, state.ErrInUse) || n == maxChats {
			return nil, err
		}
	}
}
