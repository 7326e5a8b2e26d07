package intake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/markdown"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// command is one row of the table that parsing, help and registration share.
type command struct {
	gateway.CommandSpec
	// bare commands need no "!" when they are all of a message.
	bare bool
	// ongoing commands need a thread that the bot has worked in.
	ongoing bool
	// takes reports whether text is an argument for it. Nil takes none.
	takes func(r *request, text string) bool
	run   func(r *request, ctx context.Context, argument string) error
}

var commands []command

// The table is filled here because help, which is in it, reads it.
func init() {
	type spec = gateway.CommandSpec
	commands = []command{
		{
			CommandSpec: spec{Name: "ask", Argument: "question", Summary: "Ask a question, even one that looks like a command"},
			takes:       anything, run: (*request).ask,
		},
		{
			CommandSpec: spec{Name: "stop", Summary: "Stop the running turn and drop what is queued"},
			bare:        true, ongoing: true, run: (*request).stopCommand,
		},
		{
			CommandSpec: spec{Name: "status", Summary: "Show what is running here, and in which mode"},
			bare:        true, run: (*request).status,
		},
		{
			CommandSpec: spec{Name: "new", Summary: "Start a fresh session in this thread"},
			ongoing:     true, run: chore(sessions.ChoreNew),
		},
		{
			CommandSpec: spec{Name: "retry", Summary: "Ask the last question again"},
			ongoing:     true, run: (*request).retry,
		},
		{
			CommandSpec: spec{Name: "repo", Argument: "name", Optional: true, Summary: "List the repositories, or start a thread about one"},
			takes:       (*request).namesRepo, run: (*request).repo,
		},
		{
			CommandSpec: spec{Name: "diff", Summary: "Post this thread's changes as a patch"},
			ongoing:     true, run: chore(sessions.ChoreDiff),
		},
		{
			CommandSpec: spec{Name: "verbose", Argument: "setting", Optional: true, Summary: "Show every tool and thought in answers: on or off"},
			takes:       onOrOff, run: (*request).verbose,
		},
		{CommandSpec: spec{Name: "sessions", Summary: "List your threads"}, run: (*request).sessions},
		{CommandSpec: spec{Name: "usage", Summary: "Show the turns and cost used today"}, run: (*request).usage},
		{
			CommandSpec: spec{Name: "close", Summary: "End the session and stop following this thread"},
			ongoing:     true, run: chore(sessions.ChoreClose),
		},
		{
			CommandSpec: spec{Name: "forget", Summary: "Erase this thread's transcript, files and session"},
			ongoing:     true, run: (*request).forget,
		},
		{CommandSpec: spec{Name: "help", Summary: "Show this list"}, bare: true, run: (*request).help},
	}
}

// Commands describes every command, for platforms that register them.
func Commands() []gateway.CommandSpec {
	specs := make([]gateway.CommandSpec, len(commands))
	for i, c := range commands {
		specs[i] = c.CommandSpec
	}
	return specs
}

func commandNames() (names []string) {
	for _, c := range commands {
		names = append(names, c.Name)
	}
	return names
}

func findCommand(name string) *command {
	if i := slices.IndexFunc(commands, func(c command) bool { return c.Name == name }); i >= 0 {
		return &commands[i]
	}
	return nil
}

func anything(*request, string) bool { return true }

func onOrOff(_ *request, text string) bool {
	return strings.EqualFold(text, "on") || strings.EqualFold(text, "off")
}

// obey carries out a call, if its author may.
func (r *request) obey(ctx context.Context, c call) error {
	if err := r.admit(ctx); err != nil || r.rights.Refusal != "" {
		return err
	}
	switch {
	case c.near != "":
		return reply(fmt.Sprintf("There is no command %s. Did you mean `!%s`? To send it as a question, write `!ask` first.", markdown.Code(c.unknown), c.near))
	case c.unknown != "":
		return reply(fmt.Sprintf("There is no command %s. `!help` lists them.", markdown.Code(view.Line(c.unknown, 40))))
	case c.command == nil:
		return r.ask(ctx, c.argument)
	case c.command.ongoing && r.record == nil:
		return needsThread(c.command.Name)
	default:
		return c.command.run(r, ctx, c.argument)
	}
}

func needsThread(name string) reply {
	return reply(fmt.Sprintf("`%s` is for a conversation that we are having. Write `!%s` in its thread.", name, name))
}

func (r *request) help(context.Context, string) error {
	var b strings.Builder
	if r.Direct {
		b.WriteString("Write a question about the code, or one of these commands.\n\n")
	} else {
		b.WriteString("Mention me with a question about the code, and reply in the thread to go on. React with 🛑 to stop me.\n\n")
	}
	for _, c := range commands {
		usage := "!" + c.Name
		if c.Optional {
			usage += " [" + c.Argument + "]"
		} else if c.Argument != "" {
			usage += " <" + c.Argument + ">"
		}
		fmt.Fprintf(&b, "- `%s` %s\n", usage, c.Summary)
	}
	b.WriteString("\nEach also works as `/anvil <command>`.")
	return reply(b.String())
}

// chore returns the command that queues one. Those that end a conversation do not
// wait for its turns.
func chore(kind sessions.Chore) func(*request, context.Context, string) error {
	return func(r *request, ctx context.Context, _ string) error {
		id := sessions.TurnID(sessions.NewID())
		return r.update(ctx, func(t *sessions.Thread) error {
			if kind == sessions.ChoreClose || kind == sessions.ChoreForget {
				r.stop(t, sessions.Aim{})
			} else if t.Turn != nil {
				t.Notify(sessions.Notice{Line: fmt.Sprintf("⏳ “%s” follows once the running turn has ended.", kind)})
			}
			return t.Request(kind, id, r.person())
		})
	}
}

func (r *request) forget(ctx context.Context, _ string) error {
	if askers := r.record.Audience.Askers; !r.rights.Admin && (len(askers) == 0 || askers[0] != r.From.ID) {
		return r.deny(ctx, "may not forget", sessions.Event{}, "Only the person who started this thread, or an admin, can have it forgotten.")
	}
	return chore(sessions.ChoreForget)(r, ctx, "")
}

func (r *request) verbose(ctx context.Context, setting string) error {
	if r.thread == "" {
		return needsThread("verbose")
	}
	return r.update(ctx, func(t *sessions.Thread) error {
		t.Join(r.person(), r.sent)
		t.Verbose = strings.EqualFold(setting, "on") || setting == "" && !t.Verbose
		line := " turned verbose off."
		if t.Verbose {
			line = " turned verbose on: from the next turn, answers show every tool and thought."
		}
		t.Notify(sessions.Notice{Line: view.Name(r.person()) + line})
		return nil
	})
}
