// Package script is the language in which a test's question tells the scripted
// agent, or the scripted model behind a real agent, what to do:
//
//	run: say Looking. ; edit a.txt hello ; recall pelican
//
// [Run] builds such a line from the steps that this package's functions return.
// The last line of a prompt that holds "run:" is obeyed. With none the answer is
// [DefaultAnswer], and a faulty script is answered with "bad script: …".
//
// Arguments are words, percent-encoded as in a URL so that any text passes through
// a chat platform unharmed; "%" alone is the empty word. The builders do that.
//
// Steps for the scripted agent and the scripted model alike:
//
//	say TEXT           says exactly TEXT, a word to a chunk
//	edit PATH CONTENT  writes the file, if the mode or the client allows it
//	shell COMMAND      likewise runs sh -c COMMAND, and reports its output
//	stream             says "word1 word2 …" until cancelled
//	recall WORD        reports "remembered" if an earlier turn, or the prompt above the
//	                   script's line, holds WORD outside a recall step; else "forgotten"
//	model              reports "model: ID". The id ends in m1 by default; there is an m2
//
// For the scripted model only:
//
//	call TOOL JSON     calls any tool of the real agent, and reports its result
//
// For the scripted agent only:
//
//	chunks C...        sends each argument as one chunk
//	lines N            says [NumberedLines], a line to a chunk
//	markdown N         says [VariedMarkdown] in chunks that cut through its syntax
//	words RATE TIME    says "word1 word2 …", RATE a second for TIME, such as 0.5 30s
//	think TEXT         sends a thought
//	plan DONE ENTRY... sends a plan with DONE entries completed and the next in progress
//	tool TITLE         takes a read tool from pending to completed
//	tools N            does so N times, with the titles "Read file 1" and so on
//	escalate COMMAND   is shell, but asks to leave Anvil's sandbox
//	ask TITLE [ID KIND NAME]...  asks permission in any mode, with these or the usual options
//	ask-two TITLE TITLE          has two requests open at once
//	silence            sends nothing until cancelled
//	ignore-cancel      makes the whole turn deaf to session/cancel
//	await FILE         waits until FILE exists
//	crash              exits with status 3
//	stop REASON        ends the turn with that stop reason
//	error CODE TEXT    ends the turn with a JSON-RPC error
//	fail TEXT          ends the turn as a model failure, which Anvil sends as text (the
//	                   scripted model obeys it as a first step, with HTTP 400)
//	cost USD           adds to the session's total, which is sent when the turn ends
//	mode               reports "mode: ID", the permission mode
//	env, cwd, echo     report the environment, "cwd: PATH" and the whole prompt
//	read PATH          reports the file's content, or "read failed: …"
//	junk               writes lines that are not JSON-RPC to stdout and stderr
//	blocks             reports "block: TYPE MIME BYTES NAME" for each block of the prompt but
//	                   text, or "no blocks". NAME may be the URI; "-" is what a block lacks
//	image              sends [PNG] in the answer; tool-image, as a tool call's content
//	resource NAME MIME CONTENT   sends an embedded resource, as a blob unless MIME is text/…
//	form MESSAGE [NAME REQUIRED SCHEMA]...  asks for a form; REQUIRED is true or false
//	visit MESSAGE URL            asks to open the URL
//	withdraw TITLE FILE          is ask, but sends $/cancel_request once FILE exists
//	set ID VALUE       changes an option and tells the client, or reports "set failed: …"
//	title TEXT         sets the session's title
//	options            reports "option: ID=VALUE" for each option that it lists
//	mcp                reports "mcp: NAME TRANSPORT COMMAND|URL ARG... NAME=VALUE..." for
//	                   each MCP server, with its variables or headers, or "no mcp servers"
//
// A report stands on lines of its own. After a permission request the scripted agent
// reports "outcome: " and the option's id, "cancelled" or "error"; for ask-two, "first
// outcome: " and "second outcome: " as each arrives. A real agent may end its turn at a
// refusal. After form and visit the report is "answer: " and "accept", "decline",
// "cancel" or "error", followed by any content as JSON; a client that did not advertise
// the mode is not asked, and it is "answer: decline (not advertised)". Relative paths
// start at the session's directory.
package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const marker = "run:"

// Step is one instruction, with its arguments decoded.
type Step struct {
	Verb string
	Args []string
}

// Script is what one prompt asks for.
type Script struct {
	Steps []Step
	// Before is the prompt above the script's line.
	Before string
}

// Run returns the question that makes an agent take these steps.
func Run(steps ...Step) string {
	encoded := make([]string, len(steps))
	for i, step := range steps {
		encoded[i] = step.Verb
		for _, arg := range step.Args {
			encoded[i] += " " + encode(arg)
		}
	}
	return marker + " " + strings.Join(encoded, " ; ")
}

func encode(word string) string {
	if word == "" {
		return "%"
	}
	var b strings.Builder
	for _, c := range []byte(word) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("./-,=?", c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

// Parse finds the script in a prompt. If it is missing or faulty, the result is a
// script that says so.
func Parse(prompt string) Script {
	before, _, ok := strings.CutLast(prompt, marker)
	if !ok {
		return Script{Steps: []Step{Say(DefaultAnswer)}}
	}
	start := strings.LastIndexByte(before, '\n') + 1
	line, _, _ := strings.Cut(prompt[start:], "\n")
	_, line, _ = strings.Cut(line, marker)
	script := Script{Before: prompt[:start]}
	for text := range strings.SplitSeq(line, " ; ") {
		step, err := parseStep(strings.Fields(text))
		if err != nil {
			return Script{Steps: []Step{Say(fmt.Sprintf("bad script: %q: %v", strings.TrimSpace(text), err))}}
		}
		script.Steps = append(script.Steps, step)
	}
	return script
}

// signatures has a letter for each argument that a verb needs: a word, an integer, a
// float or a duration. After a "+", more words may follow.
var signatures = map[string]string{
	"say": "w+", "edit": "ww+", "shell": "w+", "stream": "", "recall": "w", "model": "", "call": "ww+",
	"chunks": "+", "lines": "i", "markdown": "i", "words": "fd", "serial": "ifdi", "think": "w+", "plan": "i+",
	"tool": "w+", "tools": "i", "escalate": "w+", "ask": "w+", "ask-two": "ww",
	"silence": "", "ignore-cancel": "", "await": "w", "crash": "", "stop": "w", "error": "iw+",
	"fail": "w+", "cost": "f", "mode": "", "env": "", "cwd": "", "echo": "", "read": "w", "junk": "",
	"blocks": "", "image": "", "tool-image": "", "resource": "www+", "form": "w+", "visit": "ww",
	"withdraw": "ww", "set": "ww", "title": "w+", "options": "", "mcp": "",
}

func parseStep(words []string) (Step, error) {
	if len(words) == 0 {
		return Step{}, errors.New("empty step")
	}
	step := Step{Verb: words[0]}
	signature, known := signatures[step.Verb]
	if !known {
		return Step{}, errors.New("no such step")
	}
	needed, open := strings.CutSuffix(signature, "+")
	triples := step.Verb == "ask" || step.Verb == "form"
	if n := len(words) - 1; n < len(needed) || n > len(needed) && !open || triples && n%3 != 1 {
		return Step{}, errors.New("wrong number of arguments")
	}
	for i, word := range words[1:] {
		if word == "%" {
			word = ""
		}
		arg, err := url.PathUnescape(word)
		if err == nil && i < len(needed) {
			err = checkType(needed[i], arg)
		}
		if err == nil && step.Verb == "form" && i > 0 && i%3 == 0 && !json.Valid([]byte(arg)) {
			err = errors.New("a field's schema is not JSON")
		}
		if err != nil {
			return Step{}, err
		}
		step.Args = append(step.Args, arg)
	}
	return step, nil
}

func checkType(letter byte, arg string) (err error) {
	switch letter {
	case 'i':
		_, err = strconv.Atoi(arg)
	case 'f':
		_, err = strconv.ParseFloat(arg, 64)
	case 'd':
		_, err = time.ParseDuration(arg)
	}
	return err
}

// Has reports whether any step has this verb.
func (s Script) Has(verb string) bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Verb == verb })
}

// Recall answers a recall step, given the text of the session's earlier turns.
func (s Script) Recall(word, history string) string {
	past := strings.ReplaceAll(history+"\n"+s.Before, "recall "+encode(word), "")
	if strings.Contains(past, word) {
		return Remembered
	}
	return Forgotten
}

// Text joins the arguments from the i-th on.
func (s Step) Text(i int) string { return strings.Join(s.Args[i:], " ") }

// Int is the i-th argument, whose form [Parse] has checked.
func (s Step) Int(i int) int {
	n, _ := strconv.Atoi(s.Args[i])
	return n
}

// Float is the i-th argument, whose form [Parse] has checked.
func (s Step) Float(i int) float64 {
	f, _ := strconv.ParseFloat(s.Args[i], 64)
	return f
}

// Duration is the i-th argument, whose form [Parse] has checked.
func (s Step) Duration(i int) time.Duration {
	d, _ := time.ParseDuration(s.Args[i])
	return d
}
