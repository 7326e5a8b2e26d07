package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"chatbot/e2e/script"
)

// turn is one prompt being answered, on a goroutine of its own.
type turn struct {
	agent   *agent
	session *session
	request message
	script  script.Script
	cwd     string
	history string

	voice   script.Voice
	answer  strings.Builder
	tools   []object
	changed []string
	cost    float64

	// Setting any of these ends the turn.
	stop    string
	failure string
	err     *rpcError
}

// prompt starts a turn, or answers at once where Anvil would not ask its model.
func (a *agent) prompt(m message) *rpcError {
	if len(m.Params.Prompt) == 0 {
		return invalid("session/prompt requires at least one content block")
	}
	if err := a.checkContent(m.Params.Prompt); err != nil {
		return err
	}
	s, err := a.live(m.Params.SessionID)
	if err != nil {
		return err
	}
	var command string
	var args []string
	if a.Anvil {
		command, args = slashCommand(m.Prompt())
	}
	switch {
	case s.cancel != nil && !slices.Contains(anytimeCommands, command):
		return invalid("prompt already in flight for session '%s'", s.ID)
	case command != "":
		a.obey(s, command, args)
	case a.Anvil && s.config[modelID] == "":
		a.say(s, noModelText)
	case s.config[modelID] == textOnlyModel && hasImage(m.Params.Prompt):
		a.say(s, "Error: "+textOnlyModel+" does not take images.\n")
	default:
		a.startTurn(s, m)
		return nil
	}
	a.wire.respond(m, object{"stopReason": "end_turn"}, nil)
	return nil
}

func (a *agent) startTurn(s *session, m message) {
	t := &turn{agent: a, session: s, request: m, script: script.Parse(m.Prompt()), cwd: s.Cwd, history: s.history()}
	t.voice.Send = func(chunk string) {
		t.answer.WriteString(chunk)
		a.say(s, chunk)
	}
	if a.Anvil {
		a.entitle(s, m.Prompt())
		if model := s.config[modelID]; !slices.Contains(a.catalogue(), model) {
			t.failure = "no provider serves " + model
		}
	}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	if t.script.Has("ignore-cancel") {
		ctx = context.WithoutCancel(ctx)
	}
	greeted := s.greeted
	go func() {
		if greeted != nil {
			<-greeted
		}
		for _, step := range t.script.Steps {
			if ctx.Err() == nil && t.stop == "" && t.failure == "" && t.err == nil {
				t.take(ctx, step)
			}
		}
		if ctx.Err() != nil {
			t.stop = "cancelled"
		}
		t.end()
	}()
}

func (t *turn) end() {
	a, s := t.agent, t.session
	a.mu.Lock()
	defer a.mu.Unlock()
	s.cancel()
	s.cancel = nil
	s.cost += t.cost
	s.tokens += (len(t.request.Prompt()) + t.answer.Len()) / 4
	if !s.closed {
		s.Turns = append(s.Turns, savedTurn{t.request.Prompt(), t.answer.String(), t.tools})
		a.save(s)
	}
	t.stop = cmp.Or(t.stop, "end_turn")
	switch {
	case t.err != nil:
		a.wire.respond(t.request, nil, t.err)
	case a.Anvil:
		a.wire.respond(t.request, t.endAsAnvil(), nil)
	case t.failure != "":
		a.wire.respond(t.request, nil, internal(t.failure))
	default:
		a.update(s, "usage_update", s.usage())
		a.wire.respond(t.request, object{"stopReason": t.stop}, nil)
	}
}

func (s *session) usage() object {
	usage := object{"used": s.tokens, "size": 200_000}
	if s.cost > 0 {
		usage["cost"] = object{"amount": s.cost, "currency": "USD"}
	}
	return usage
}

func (t *turn) locked(f func()) {
	t.agent.mu.Lock()
	defer t.agent.mu.Unlock()
	f()
}

// setting reads an option as it is now, by Anvil's id or the plain agent's.
func (t *turn) setting(anvilID, plainID string) string {
	t.agent.mu.Lock()
	defer t.agent.mu.Unlock()
	return cmp.Or(t.session.config[anvilID], t.session.config[plainID])
}

func (t *turn) mode() string { return t.setting(permissionID, "mode") }

func (t *turn) take(ctx context.Context, step script.Step) {
	switch step.Verb {
	case "say":
		t.voice.Say(step.Text(0))
	case "chunks":
		t.sayAll(ctx, step.Args)
	case "lines":
		t.sayAll(ctx, slices.Collect(strings.Lines(script.NumberedLines(step.Int(0)))))
	case "markdown":
		var chunks []string
		for runes := range slices.Chunk([]rune(script.VariedMarkdown(step.Int(0))), 23) {
			chunks = append(chunks, string(runes))
		}
		t.sayAll(ctx, chunks)
	case "words":
		t.voice.Words(ctx, step.Float(0), step.Duration(1))
	case "serial":
		t.voice.Serial(ctx, step.Int(0), step.Float(1), step.Duration(2), step.Int(3))
	case "stream":
		t.voice.Stream(ctx)
	case "think":
		t.agent.update(t.session, "agent_thought_chunk", text(step.Text(0)))
	case "plan":
		t.plan(step.Int(0), step.Args[1:])

	case "tool":
		t.readTool(step.Text(0))
	case "tools":
		for i := range step.Int(0) {
			t.readTool(fmt.Sprintf("Read file %d", i+1))
		}
	case "edit":
		t.edit(ctx, step.Args[0], step.Text(1))
	case "shell", "escalate":
		t.shell(ctx, step.Text(0), step.Verb == "escalate")
	case "ask":
		t.askOne(ctx, step.Args[0], step.Args[1:])
	case "ask-two":
		t.askTwo(ctx, step.Args[0], step.Args[1])
	case "withdraw":
		t.withdraw(ctx, step.Args[0], step.Args[1])
	case "form":
		t.askForm(ctx, step.Args[0], step.Args[1:])
	case "visit":
		t.askToVisit(ctx, step.Args[0], step.Args[1])

	case "image":
		t.send(image())
	case "tool-image":
		t.toolImage()
	case "resource":
		t.send(resource(resolve(t.cwd, step.Args[0]), step.Args[1], step.Text(2)))
	case "set":
		t.setOwnOption(step.Args[0], step.Args[1])
	case "title":
		t.locked(func() { t.agent.setTitle(t.session, step.Text(0)) })

	case "blocks":
		t.reportBlocks()
	case "options":
		t.locked(func() { t.voice.Report(t.agent.describeOptions(t.session)) })
	case "mcp":
		t.locked(func() { t.voice.Report(t.session.describeServers()) })
	case "recall":
		t.voice.Report(t.script.Recall(step.Args[0], t.history))
	case "model":
		t.voice.Report("model: " + t.setting(modelID, "model"))
	case "mode":
		t.voice.Report("mode: " + t.mode())
	case "env":
		t.voice.Report(strings.Join(os.Environ(), "\n"))
	case "cwd":
		t.voice.Report("cwd: " + t.cwd)
	case "echo":
		t.voice.Report(t.request.Prompt())
	case "read":
		content, err := os.ReadFile(resolve(t.cwd, step.Args[0]))
		if err != nil {
			content = []byte("read failed: " + err.Error())
		}
		t.voice.Report(string(content))

	case "silence":
		<-ctx.Done()
	case "await":
		t.await(ctx, step.Args[0], func() bool { return false })
	case "ignore-cancel": // holds from the start of the turn
	case "junk":
		t.agent.wire.junk()
	case "cost":
		t.cost += step.Float(0)
	case "crash":
		fmt.Fprintln(os.Stderr, "scripted crash")
		os.Exit(3)
	case "stop":
		t.stop = step.Args[0]
	case "error":
		t.err = &rpcError{Code: step.Int(0), Message: step.Text(1)}
	case "fail":
		t.failure = step.Text(0)
	default:
		t.voice.Report("bad script: the scripted agent has no step " + step.Verb)
	}
}

func (t *turn) sayAll(ctx context.Context, chunks []string) {
	for _, chunk := range chunks {
		if ctx.Err() == nil {
			t.voice.Chunk(chunk)
		}
	}
}

func (t *turn) plan(done int, contents []string) {
	entries := []object{}
	for i, content := range contents {
		status := []string{"completed", "in_progress", "pending"}[1+cmp.Compare(i, done)]
		entries = append(entries, object{"content": content, "status": status, "priority": "medium"})
	}
	t.agent.update(t.session, "plan", object{"entries": entries})
}

// await waits until a file exists, or is no longer needed.
func (t *turn) await(ctx context.Context, path string, needless func() bool) {
	t.agent.wire.note("awaiting " + path)
	for ctx.Err() == nil && !needless() {
		if _, err := os.Stat(resolve(t.cwd, path)); err == nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
