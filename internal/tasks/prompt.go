package tasks

import (
	"regexp"
	"strings"
)

// Fields are what a template can use.
type Fields struct {
	// Input is what was fetched or typed, already quoted as data. It may be empty.
	Input string
	// Repo and Asker are names.
	Repo, Asker string
}

// field matches all that starts like one, so that a mistake is not sent to the agent.
var field = regexp.MustCompile(`\{\{[^{}\n]*\}{0,2}`)

// value takes a field in any letter case, and with Go's leading dot.
func (f Fields) value(field string) (_ string, known bool) {
	switch strings.ToLower(strings.Replace(strings.ReplaceAll(field, " ", ""), "{{.", "{{", 1)) {
	case "{{input}}":
		if f.Input == "" {
			return "", true
		}
		return "\n" + f.Input + "\n", true // its block needs lines of its own
	case "{{repo}}":
		return f.Repo, true
	case "{{asker}}":
		return f.Asker, true
	}
	return "", false
}

// strayField returns the first field of a template that is not known, or "".
func strayField(template string) string {
	for _, found := range field.FindAllString(template, -1) {
		if _, known := (Fields{}).value(found); !known {
			return found
		}
	}
	return ""
}

// Prompt words the task. If its template leaves the input out, that comes last.
func (t *Task) Prompt(f Fields) string {
	text := strings.TrimSpace(field.ReplaceAllStringFunc(t.template, func(found string) string {
		value, _ := f.value(found)
		return value
	}))
	if !strings.Contains(text, f.Input) {
		text += "\n\n" + f.Input
	}
	return strings.TrimSpace(text + "\n\n" + t.form)
}
