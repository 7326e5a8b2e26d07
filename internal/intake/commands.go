package intake

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/markdown"
	"chatbot/internal/tasks"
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
	commands = []command{
		{
			Name: "ask", Argument: "question", Summary: "Ask a question, even one that looks like a command",
			takes: anything, run: (*request).ask,
		},
		{
			Name: "stop", Summary: "Stop the running turn and drop what is queued",
			bare: true, ongoing: true, takes: urging, run: (*request).stopCommand,
		},
		{
			Name: "status", Summary: "Show what is running here, and in which mode",
			bare: true, run: (*request).status,
		},
		{
			Name: "new", Summary: "Start a fresh session in this thread",
			ongoing: true, run: chore(sessions.ChoreNew),
		},
		{
			Name: "retry", Summary: "Ask the last question again",
			ongoing: true, run: (*request).retry,
		},
		{
			Name: "repo", Argument: "name", Optional: true, Summary: "List the repositories, or start a thread about one",
			takes: (*request).namesRepo, run: (*request).repo,
		},
		{
			Name: "diff", Summary: "Post this thread's changes as a patch",
			ongoing: true, run: chore(sessions.ChoreDiff),
		},
		{
			Name: "pr", Argument: "title", Optional: true, Summary: "Offer those changes as a draft pull request",
			ongoing: true, takes: noQuestion, run: (*request).pullRequest,
		},
		{
			Name: "file", Argument: "path", Summary: "Post a file as it is in this thread",
			ongoing: true, takes: pathLike, run: (*request).file,
		},
		{
			Name: "fork", Argument: "turn", Optional: true, Summary: "Go on in a new thread, from now or from an earlier turn",
			ongoing: true, takes: number, run: (*request).fork,
		},
		{
			Name: "settings", Argument: "change", Optional: true, Summary: "Show the agent's settings, or give a name and a value",
			takes: words(2), run: (*request).settings,
		},
		{
			Name: "model", Argument: "name", Optional: true, Summary: "Choose this thread's model",
			takes: words(1), run: setting("model"),
		},
		{
			Name: "mode", Argument: "name", Optional: true, Summary: "Choose what needs permission here, such as read-only",
			takes: words(1), run: setting("mode"),
		},
		{
			Name: "verbose", Argument: "setting", Optional: true, Summary: "Show every tool and thought in answers: on or off",
			takes: onOrOff, run: (*request).verbose,
		},
		{Name: "sessions", Summary: "List your threads", run: (*request).sessions},
		{Name: "usage", Summary: "Show the turns and cost used today", run: (*request).usage},
		{
			Name: "close", Summary: "End the session and stop following this thread",
			ongoing: true, run: chore(sessions.ChoreClose),
		},
		{
			Name: "forget", Summary: "Erase this thread's transcript, files and session",
			ongoing: true, run: (*request).forget,
		},
		{
			Name: "help", Argument: "command", Optional: true, Summary: "Show this list",
			bare: true, takes: (*request).namesCommand, run: (*request).help,
		},
	}
}

// table is the gateway's own commands, and then the tasks.
func table(set tasks.Set) []command {
	all := slices.Clone(commands)
	for _, task := range set {
		all = append(all, taskCommand(task))
	}
	return all
}

// Commands describes every command, for platforms that register them.
func Commands(set tasks.Set) (specs []gateway.CommandSpec) {
	for _, c := range table(set) {
		specs = append(specs, c.CommandSpec)
	}
	return specs
}

// Names lists the commands. With no tasks, those are the names that no task may take.
func Names(set tasks.Set) (names []string) {
	for _, c := range table(set) {
		names = append(names, c.Name)
	}
	return names
}

func (r *request) findCommand(name string) *command {
	if i := slices.IndexFunc(commands, func(c command) bool { return c.Name == name }); i >= 0 {
		return &commands[i]
	}
	if task := r.Tasks.Find(name); task != nil {
		return new(taskCommand(task))
	}
	return nil
}

func anything(*request, string) bool { return true }

// words takes that many, and after a "!" a few more, as in "!model Claude Opus 5".
func words(n int) func(*request, string) bool {
	return func(r *request, text string) bool {
		count := len(strings.Fields(text))
		return !strings.HasSuffix(text, "?") && (count <= n || !r.slash && count <= n+3)
	}
}

// urging is the "now" or "it please" of someone who wants a turn stopped.
func urging(_ *request, text string) bool {
	return len(strings.Fields(text)) <= 2 && !strings.HasSuffix(text, "?")
}

func pathLike(r *request, text string) bool {
	return words(1)(r, text) || strings.ContainsAny(text, "/.") && words(4)(r, text) && !strings.HasSuffix(text, ".")
}

func number(_ *request, text string) bool {
	_, err := strconv.ParseUint(text, 10, 31)
	return err == nil
}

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
	case c.forAgent:
		return r.submit(ctx, "", sessions.Question{Text: c.argument, Command: true})
	case c.command == nil:
		return r.ask(ctx, c.argument)
	case c.command.ongoing && r.record == nil && r.Direct:
		return reply("We have no conversation yet. Ask something first.")
	case c.command.ongoing && r.record == nil:
		return needsThread(c.command.Name)
	default:
		return c.command.run(r, ctx, c.argument)
	}
}

func needsThread(name string) reply {
	return reply(fmt.Sprintf("`%s` is for a conversation that we are having. Write `!%s` in its thread.", name, name))
}
