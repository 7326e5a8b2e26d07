package intake

import (
	"context"
	"fmt"
	"strings"

	"chatbot/internal/markdown"
)

func (r *request) namesCommand(text string) bool { return r.findCommand(commandName(text)) != nil }

func commandName(text string) string { return strings.ToLower(strings.Trim(text, "!`")) }

// help lists every command in one post. Where that is too small for all that they do,
// it only names the gateway's own, or else all.
func (r *request) help(_ context.Context, about string) error {
	if c := r.findCommand(commandName(about)); c != nil {
		return reply(c.line())
	}
	all := table(r.Tasks)
	var text string
	for _, named := range []int{0, len(commands), len(all)} {
		text = r.helpText(all[named:], all[:named])
		if _, more := markdown.NewPager(r.Platform.Limits().Dialect).Pages(text, true, 1); !more {
			break
		}
	}
	return reply(text)
}

func (r *request) helpText(described, named []command) string {
	var b strings.Builder
	if r.Direct {
		b.WriteString("Write a question about the code, or one of these commands.\n\n")
	} else {
		b.WriteString("Mention me with a question about the code, and reply in the thread to go on. React with 🛑 to stop me.\n\n")
	}
	for _, c := range described {
		b.WriteString("- " + c.line() + "\n")
	}
	if len(named) > 0 {
		var names []string
		for _, c := range named {
			names = append(names, "!"+c.Name)
		}
		b.WriteString("\n`!help <command>` explains each of " + markdown.Code(strings.Join(names, " ")) + "\n")
	}
	if agent := r.agent(); agent != nil && len(agent.Allowed) > 0 {
		b.WriteString("\nThe agent's own: " + markdown.Code("!"+strings.Join(agent.Allowed, " !")) + "\n")
	}
	return b.String() + "\nEach also works as `/anvil <command>`."
}

func (c command) line() string {
	usage := "!" + c.Name
	if c.Optional {
		usage += " [" + c.Argument + "]"
	} else if c.Argument != "" {
		usage += " <" + c.Argument + ">"
	}
	return fmt.Sprintf("`%s` %s", usage, markdown.Escape(c.Summary))
}
