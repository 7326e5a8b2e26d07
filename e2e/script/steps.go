package script

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

func step(verb string, args ...string) Step { return Step{Verb: verb, Args: args} }

// with appends text as words, which reads better in a question than one encoded word.
func (s Step) with(text string) Step {
	s.Args = append(s.Args, strings.Split(text, " ")...)
	return s
}

func decimal(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

// Say streams text, a word to a chunk.
func Say(text string) Step { return step("say").with(text) }

// Edit writes a file, asking first where the mode says so.
func Edit(path, content string) Step { return step("edit", path).with(content) }

// Shell runs a command, asking first where the mode says so, and reports its output.
func Shell(command string) Step { return step("shell").with(command) }

// Stream talks until it is cancelled.
func Stream() Step { return step("stream") }

// Recall reports [Remembered] or [Forgotten].
func Recall(word string) Step { return step("recall", word) }

// Model reports the model in use.
func Model() Step { return step("model") }

// Call makes the scripted model call a real agent's tool, with arguments in JSON.
func Call(tool, arguments string) Step { return step("call", tool).with(arguments) }

// Chunks sends exactly these chunks.
func Chunks(chunks ...string) Step { return step("chunks", chunks...) }

// Lines says [NumberedLines].
func Lines(n int) Step { return step("lines", strconv.Itoa(n)) }

// Markdown says [VariedMarkdown].
func Markdown(size int) Step { return step("markdown", strconv.Itoa(size)) }

// Words says numbered words at a steady rate.
func Words(perSecond float64, d time.Duration) Step {
	return step("words", decimal(perSecond), d.String())
}

// Serial is [Words] with words that are numbered from first, each six characters
// long with its space. A paragraph ends after so many of them, unless that is 0.
func Serial(first int, perSecond float64, d time.Duration, paragraph int) Step {
	return step("serial", strconv.Itoa(first), decimal(perSecond), d.String(), strconv.Itoa(paragraph))
}

// Think sends a thought.
func Think(text string) Step { return step("think").with(text) }

// Plan sends a plan whose first entries are done, and whose next is in progress.
func Plan(done int, entries ...string) Step {
	return step("plan", append([]string{strconv.Itoa(done)}, entries...)...)
}

// Tool takes a read tool through its lifecycle.
func Tool(title string) Step { return step("tool").with(title) }

// Tools takes n read tools through their lifecycles.
func Tools(n int) Step { return step("tools", strconv.Itoa(n)) }

// Escalate is [Shell] for a command that wants to leave Anvil's sandbox.
func Escalate(command string) Step { return step("escalate").with(command) }

// Option is one choice in a permission request.
type Option struct {
	ID   string `json:"optionId"`
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Ask requests permission in any mode. With no options it offers those of an edit.
func Ask(title string, options ...Option) Step {
	s := step("ask", title)
	for _, o := range options {
		s.Args = append(s.Args, o.ID, o.Kind, o.Name)
	}
	return s
}

// AskTwo has two permission requests open at once.
func AskTwo(first, second string) Step { return step("ask-two", first, second) }

// Silence sends nothing until it is cancelled.
func Silence() Step { return step("silence") }

// IgnoreCancel makes the whole turn deaf to session/cancel.
func IgnoreCancel() Step { return step("ignore-cancel") }

// Await holds the turn until a file exists.
func Await(path string) Step { return step("await", path) }

// Crash ends the agent's process.
func Crash() Step { return step("crash") }

// Stop ends the turn with a stop reason.
func Stop(reason string) Step { return step("stop", reason) }

// Error ends the turn with a JSON-RPC error.
func Error(code int, message string) Step { return step("error", strconv.Itoa(code)).with(message) }

// Fail ends the turn as a failure of the model does.
func Fail(message string) Step { return step("fail").with(message) }

// Cost adds to the session's cost.
func Cost(dollars float64) Step { return step("cost", decimal(dollars)) }

// Mode reports the permission mode in use.
func Mode() Step { return step("mode") }

// Env reports the agent's environment.
func Env() Step { return step("env") }

// Cwd reports the session's directory.
func Cwd() Step { return step("cwd") }

// Echo reports the whole prompt.
func Echo() Step { return step("echo") }

// Read reports a file's content, or why it could not be read.
func Read(path string) Step { return step("read", path) }

// Junk writes lines that are not JSON-RPC to stdout and stderr.
func Junk() Step { return step("junk") }

// Blocks reports the prompt's blocks other than text.
func Blocks() Step { return step("blocks") }

// Image sends [PNG] as a piece of the answer.
func Image() Step { return step("image") }

// ToolImage finishes a tool call whose content is [PNG].
func ToolImage() Step { return step("tool-image") }

// Resource sends an embedded resource: as text if mime starts with "text/", and otherwise as a blob.
func Resource(name, mime, content string) Step { return step("resource", name, mime).with(content) }

// Field is one input of a form.
type Field struct {
	Name     string
	Required bool
	// Schema is the property's JSON, such as {"type":"integer","minimum":1}. Default: a string.
	Schema string
}

// Form asks the user to fill in these fields, and reports the answer.
func Form(message string, fields ...Field) Step {
	s := step("form", message)
	for _, f := range fields {
		s.Args = append(s.Args, f.Name, strconv.FormatBool(f.Required), cmp.Or(f.Schema, `{"type":"string"}`))
	}
	return s
}

// Visit asks the user to open a URL, and reports the answer.
func Visit(message, url string) Step { return step("visit", message, url) }

// Withdraw asks permission as [Ask] does, and takes the request back once a file exists: at once for ".".
func Withdraw(title, path string) Step { return step("withdraw", title, path) }

// Set makes the agent change one of its own options.
func Set(id, value string) Step { return step("set", id, value) }

// Title sets the session's title.
func Title(title string) Step { return step("title").with(title) }

// Options reports the value of every option.
func Options() Step { return step("options") }

// MCP reports the MCP servers that the session was given.
func MCP() Step { return step("mcp") }
