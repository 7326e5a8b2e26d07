package conversation

import (
	"cmp"
	"fmt"

	"chatbot/acp"
	"chatbot/sessions"
)

// maxTools bounds the tool calls that one turn keeps a list of. All are audited.
const maxTools = 5000

// toolLog follows a turn's tool calls, and words them for the audit log: once when
// a call gets going, and again if it then fails or is cut off.
type toolLog struct {
	calls  []*loggedTool
	byID   map[acp.ToolCallID]*loggedTool
	events []sessions.Event
}

type loggedTool struct {
	sessions.Tool
	kind    acp.ToolKind
	audited bool
}

var toolStatuses = map[acp.ToolStatus]sessions.ToolStatus{
	acp.ToolCompleted: sessions.ToolCompleted,
	acp.ToolFailed:    sessions.ToolFailed,
}

// note takes a call's newest state, and reports whether the call is new and whether
// it has just ended.
func (l *toolLog) note(call acp.ToolCall, title string) (tool sessions.Tool, fresh, ended bool) {
	t := l.byID[call.ID]
	if fresh = t == nil; fresh {
		t = &loggedTool{Status: sessions.ToolRunning}
		l.keep(call.ID, t)
	}
	ended = t.Status == sessions.ToolRunning && call.Status.Finished()
	t.Title, t.kind, t.Status = title, call.Kind, cmp.Or(toolStatuses[call.Status], sessions.ToolRunning)
	if !t.audited && call.Status != acp.ToolPending || ended && t.Status == sessions.ToolFailed {
		l.audit(t, string(call.RawInput))
	}
	return t.Tool, fresh, ended
}

func (l *toolLog) keep(id acp.ToolCallID, t *loggedTool) {
	if l.byID == nil {
		l.byID = map[acp.ToolCallID]*loggedTool{}
	}
	if len(l.calls) < maxTools {
		l.calls, l.byID[id] = append(l.calls, t), t
	}
}

func (l *toolLog) audit(t *loggedTool, input string) {
	t.audited = true
	l.events = append(l.events, sessions.Event{Kind: sessions.EventTool, Detail: fmt.Sprint(t.kind, " ", t.Status), Content: t.Title + "\n" + input})
}

// reads reports whether a call only looks at things.
func (l *toolLog) reads(id acp.ToolCallID) bool {
	t := l.byID[id]
	return t != nil && (t.kind == acp.ToolRead || t.kind == acp.ToolSearch || t.kind == acp.ToolFetch)
}

// takeEvents returns the audit events that have yet to be stored.
func (l *toolLog) takeEvents() []sessions.Event {
	events := l.events
	l.events = nil
	return events
}

// close returns all calls. Those that the agent left open count as cancelled.
func (l *toolLog) close() []sessions.Tool {
	var tools []sessions.Tool
	for _, t := range l.calls {
		if t.Status == sessions.ToolRunning {
			t.Status = sessions.ToolCancelled
			l.audit(t, "")
		}
		tools = append(tools, t.Tool)
	}
	return tools
}
