package view

import (
	"cmp"
	"slices"
	"strings"

	"chatbot/gateway"
	"chatbot/sessions"
)

const (
	planLines = 4
	lineWidth = 100
)

// Progress is a running turn at one moment.
type Progress struct {
	Text string
	// Status says what the turn waits for. It is empty while the agent works.
	Status  string
	Plan    []Step
	Tool    sessions.Tool // the latest
	Thought string        // the end of the latest
	// Ended says that the turn's result is about to be stored.
	Ended bool
}

// Step is one entry of an agent's plan.
type Step struct {
	Text          string
	Done, Running bool
}

// status is all of a running turn but its text.
func status(turn sessions.TurnID, p Progress) View {
	v := View{
		Notes:   plan(p.Plan),
		Buttons: []gateway.Button{button("Stop", gateway.Danger, Action{Kind: StopTurn, Ref: string(turn)})},
	}
	if p.Tool.Title != "" {
		v.Notes = append(v.Notes, ToolLine(p.Tool, lineWidth))
	}
	if thought := lastLine(p.Thought); thought != "" {
		v.Notes = append(v.Notes, "💭 "+Line(thought, lineWidth))
	}
	v.Notes = append(v.Notes, "⏳ "+cmp.Or(p.Status, "Working…"))
	return v
}

// plan shows the few steps around the first that is not done.
func plan(steps []Step) []string {
	next := slices.IndexFunc(steps, func(s Step) bool { return !s.Done })
	if next < 0 {
		next = len(steps)
	}
	from := max(min(next-1, len(steps)-planLines), 0)
	to := min(from+planLines, len(steps))
	var lines []string
	for _, step := range steps[from:to] {
		mark := "☐ "
		if step.Done {
			mark = "☑ "
		} else if step.Running {
			mark = "▸ "
		}
		lines = append(lines, mark+Line(step.Text, lineWidth/2))
	}
	if to < len(steps) {
		lines[len(lines)-1] += " (and " + Count(len(steps)-to, "more step") + ")"
	}
	return lines
}

var toolMarks = map[sessions.ToolStatus]string{
	sessions.ToolRunning:   "🔧 ",
	sessions.ToolCompleted: "✓ ",
	sessions.ToolFailed:    "✗ ",
	sessions.ToolCancelled: "⊘ ",
}

// ToolLine is a tool call and its state, as plain text.
func ToolLine(tool sessions.Tool, width int) string {
	return toolMarks[tool.Status] + Line(tool.Title, width)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
