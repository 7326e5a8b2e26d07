package agenttest

import (
	"encoding/json"
	"strings"

	"chatbot/e2e/script"
)

// Message has the fields of an ACP frame that the scripted agent and tests look at.
type Message struct {
	ID     json.RawMessage
	Method string
	Params Params
	Result Result
	Error  *Error
}

// Params has the parameters of all methods side by side.
type Params struct {
	SessionID  string
	Cwd        string
	MCPServers []json.RawMessage
	ConfigID   string
	Value      string
	ModeID     string
	MethodID   string
	Prompt     []Block
	Update     Update
	ToolCall   Update
	Options    []script.Option
	Cursor     string
	RequestID  json.RawMessage

	ClientCapabilities struct{ Elicitation map[string]*struct{} }
}

// Block is a content block.
type Block struct {
	Type, Text, MimeType, URI, Name string
	Data                            []byte
	Resource                        struct {
		Text, MimeType, URI string
		Blob                []byte
	}
}

// Update is a session update, or the tool call of a permission request.
type Update struct {
	SessionUpdate string
	Content       json.RawMessage
	Title         string
	Kind          string
	Status        string
	RawInput      json.RawMessage
	Cost          struct{ Amount float64 }
}

// Result has the results of all methods side by side.
type Result struct {
	SessionID     string
	StopReason    string
	ConfigOptions []struct{ ID, CurrentValue string }
	Outcome       struct{ Outcome, OptionID string }
	Action        string // of an elicitation, with its Content
	Content       json.RawMessage
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Prompt joins the text blocks of a session/prompt with newlines.
func (m Message) Prompt() string {
	var texts []string
	for _, block := range m.Params.Prompt {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Said is the text of an agent_message_chunk, and empty for any other message.
func (m Message) Said() string {
	var block Block
	if m.Params.Update.SessionUpdate != "agent_message_chunk" || json.Unmarshal(m.Params.Update.Content, &block) != nil {
		return ""
	}
	return block.Text
}
