// Package tasks holds the commands that are a prompt: triage, review and issue, and
// the operator's own. It words their prompts and reads their answers.
package tasks

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"chatbot/internal/agents"
	"chatbot/internal/config"
)

// The built-in tasks. One of the operator's that has such a name takes its place,
// and reads from GitHub and proposes to it in the same way.
const (
	Triage = "triage"
	Review = "review"
	Issue  = "issue"
)

const (
	// maxOwn keeps all names within one post, and maxSummary is Discord's limit.
	maxOwn     = 32
	maxSummary = 100
)

var (
	//go:embed prompts/triage.tmpl
	triagePrompt string
	//go:embed prompts/review.tmpl
	reviewPrompt string
	//go:embed prompts/issue.tmpl
	issuePrompt string
)

// Task is one command.
type Task struct {
	Name, Summary string
	// Argument names what follows the command.
	Argument string
	// Mode is the most that its turn may do. If it is empty, the thread's mode holds.
	Mode agents.Mode

	template string
	// form says what the answer must look like, whoever wrote the prompt.
	form string
}

var builtIn = []Task{
	{Name: Triage, Argument: "issue", Summary: "Find an issue's likely cause: a number, URL or text", template: triagePrompt, form: asComment},
	{Name: Review, Argument: "change", Summary: "Review a pull request, or a pasted or attached diff", template: reviewPrompt, form: asComment},
	{Name: Issue, Argument: "description", Summary: "Draft an issue, from your words or this thread", template: issuePrompt, form: asDraft},
}

// Set is all tasks: the built-in ones, and then the operator's by name.
type Set []*Task

// Find returns the task of this name, or nil.
func (s Set) Find(name string) *Task {
	if i := slices.IndexFunc(s, func(t *Task) bool { return t.Name == name }); i >= 0 {
		return s[i]
	}
	return nil
}

var (
	validName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,19}$`)
	modes     = map[string]agents.Mode{"": agents.ReadOnly, "read-only": agents.ReadOnly, "ask": agents.Ask, "thread": ""}
)

// Load returns the built-in tasks with the config's. No task may have a reserved name.
func Load(c *config.Config, reserved []string) (Set, error) {
	var set Set
	for _, task := range builtIn {
		task.Mode = agents.ReadOnly
		set = append(set, &task)
	}
	var errs []error
	for i, name := range slices.Sorted(maps.Keys(c.Commands)) {
		require := func(ok bool, key, problem string) {
			if !ok {
				errs = append(errs, c.Blame("commands."+name+key, errors.New(problem)))
			}
		}
		given, task := c.Commands[name], set.Find(name)
		if task == nil {
			task = &Task{Name: name, Argument: "text"}
			set = append(set, task)
		}
		var known bool
		task.Summary = cmp.Or(strings.Join(strings.Fields(given.Description), " "), task.Summary)
		task.Mode, known = modes[strings.ToLower(given.Mode)]
		require(i != maxOwn, "", fmt.Sprint("there can be at most ", maxOwn, " commands"))
		require(validName.MatchString(name), "", "a name is up to 20 small letters, digits and hyphens, and starts with a letter")
		require(!slices.Contains(reserved, name), "", "that is one of the gateway's own commands: choose another name")
		require(task.Summary != "" && utf8.RuneCountInString(task.Summary) <= maxSummary, ".description", "say what it does, in up to 100 characters")
		require(known, ".mode", `write "read-only", "ask" or "thread"`)
		task.template = cmp.Or(strings.TrimSpace(given.Prompt), task.template)
		require(task.template != "", ".prompt", "give the words that the agent is to get")
		stray := strayField(task.template)
		require(stray == "", ".prompt", fmt.Sprintf("%q is not a field. The fields are {{input}}, {{repo}} and {{asker}}", stray))
	}
	return set, errors.Join(errs...)
}
