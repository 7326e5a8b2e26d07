package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// call is one tool call.
type call struct {
	id      string
	tool    string // Anvil's name for it
	kind    string
	title   string
	input   object
	content []object // the plain agent's preview

	always    string // what an "always" would cover, if one is offered
	safe      bool   // on Anvil's safelist
	escalated bool   // wants to leave Anvil's sandbox
}

func newCall(tool, kind, title string, input object) *call {
	return &call{id: "call_" + newID()[:8], tool: tool, kind: kind, title: title, input: input, always: tool}
}

func (c *call) fields(status string) object {
	fields := object{"toolCallId": c.id, "kind": c.kind, "title": c.title, "status": status, "rawInput": c.input}
	if c.content != nil {
		fields["content"] = c.content
	}
	return fields
}

func (t *turn) announce(c *call) { t.agent.update(t.session, "tool_call", c.fields("pending")) }

func (t *turn) begin(c *call) {
	t.agent.update(t.session, "tool_call_update", object{"toolCallId": c.id, "status": "in_progress"})
}

func (t *turn) finish(c *call, content object, err error) {
	status := "completed"
	if err != nil {
		status, content = "failed", output(err.Error())
	}
	t.agent.update(t.session, "tool_call_update", object{"toolCallId": c.id, "status": status, "content": []object{content}})
	t.tools = append(t.tools, c.fields(status))
}

func output(s string) object {
	content := text(s)
	content["type"] = "content"
	return content
}

func (t *turn) readTool(title string) {
	c := newCall("read_file", "read", title, object{"file_path": "README.md"})
	t.announce(c)
	t.begin(c)
	t.finish(c, output("The file's content."), nil)
}

func (t *turn) edit(ctx context.Context, path, content string) {
	file := resolve(t.cwd, path)
	c := newCall("write_file", "edit", "Write `"+path+"`", object{"file_path": path, "content": content})
	diff := object{"type": "diff", "path": path, "newText": content}
	if old, err := os.ReadFile(file); err == nil {
		edits := []object{{"old_string": string(old), "new_string": content}}
		c = newCall("edit", "edit", "Edit `"+path+"`", object{"file_path": path, "edits": edits})
		diff["oldText"] = string(old)
	}
	if !t.agent.Anvil {
		diff["path"] = file
		c.input, c.content = object{"path": file}, []object{diff}
	}
	if !t.permitted(ctx, c) {
		return
	}
	t.begin(c)
	err := t.write(file, content)
	if err == nil {
		t.changed = append(t.changed, path)
	}
	t.finish(c, diff, err)
}

func (t *turn) write(file, content string) error {
	if rel, err := filepath.Rel(t.cwd, file); t.agent.Anvil && (err != nil || !filepath.IsLocal(rel)) {
		return fmt.Errorf("%s is outside the workspace", file)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(content), 0o644)
}

func (t *turn) shell(ctx context.Context, command string, escalated bool) {
	c := newCall("run_shell_command", "execute", "Run `"+command+"`", object{"command": command})
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	if t.agent.Anvil {
		c.title, c.escalated = "Run command:\n"+command, escalated
		c.always, c.safe = classify(command)
		if escalated {
			c.input["sandbox_permissions"], c.always, c.safe = "require_escalated", "", false
		}
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "TMPDIR=" + os.TempDir()}
	}
	if !t.permitted(ctx, c) {
		return
	}
	t.begin(c)
	var out strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.cwd, &out, &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a child left in the background keeps the output open
	err := cmd.Start()
	if err == nil {
		t.agent.wire.note(fmt.Sprint("shell ", cmd.Process.Pid))
		err = cmd.Wait()
	}
	t.finish(c, output(fmt.Sprintf("%.50000s", out.String())), err)
	if out.Len() > 0 {
		t.voice.Report(out.String())
	}
}
