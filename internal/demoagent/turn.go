package demoagent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"chatbot/internal/markdown"
)

const (
	findingsFile = "demo-findings.txt"
	searchTime   = 5 * time.Second
	// linePause spaces out the lines of an answer, so that it can be seen to stream.
	linePause = 15 * time.Millisecond

	introduction = "I am the demo agent. I have no model: all I do is search the files for the words of your question.\n\n"

	searchCall, writeCall sdk.ToolCallId         = "search", "write"
	allow, reject         sdk.PermissionOptionId = "allow", "reject"
)

// turn answers one question.
type turn struct {
	client *sdk.AgentSideConnection
	id     sdk.SessionId
	session
	// err is the first failure to send. Nothing is sent after it.
	err error
}

func (t *turn) run(ctx context.Context, question string) error {
	t.say(ctx, introduction)
	words := keywords(question)
	if len(words) == 0 {
		t.say(ctx, "This one has no word worth searching for. Try the name of a function, a file or a feature.")
		return t.err
	}
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return fmt.Errorf("open the workspace: %w", err)
	}
	defer root.Close()

	t.plan(ctx, 0)
	t.send(ctx, sdk.StartToolCall(searchCall, "Search for "+strings.Join(words, ", "),
		sdk.WithStartKind(sdk.ToolKindSearch), sdk.WithStartStatus(sdk.ToolCallStatusInProgress)))
	limited, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	found, err := search(limited, root.FS(), words)
	if err != nil {
		return fmt.Errorf("search the workspace: %w", err)
	}
	t.finish(ctx, searchCall, sdk.ToolCallStatusCompleted, fmt.Sprintf("Matches in %d of %s.", found.matched, files(found.searched)))

	t.plan(ctx, 1)
	t.say(ctx, report(words, found))
	if found.matched == 0 {
		return t.err
	}
	t.plan(ctx, 2)
	outcome := "I am in read-only mode, so I wrote nothing."
	if t.mode == askMode {
		if outcome, err = t.save(ctx, root, listing(words, found)); err != nil {
			return err
		}
		t.plan(ctx, 3)
	}
	t.say(ctx, "\n\n"+outcome)
	return t.err
}

// save writes the findings if it is allowed to, and says what came of that.
func (t *turn) save(ctx context.Context, root *os.Root, text string) (outcome string, err error) {
	name, path := markdown.Code(findingsFile), filepath.Join(t.dir, findingsFile)
	change := sdk.ToolDiffContent(path, text)
	if info, err := root.Lstat(findingsFile); err == nil {
		old, ok := readText(root.FS(), findingsFile, fs.FileInfoToDirEntry(info))
		if !ok {
			return name + " is there already, and is not a text file that I may replace, so I wrote nothing.", nil
		}
		if old == text {
			return name + " already holds these findings.", nil
		}
		change = sdk.ToolDiffContent(path, text, old)
	}
	title, content := "Write "+findingsFile, []sdk.ToolCallContent{change}
	t.send(ctx, sdk.StartToolCall(writeCall, title,
		sdk.WithStartKind(sdk.ToolKindEdit), sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartContent(content)))
	if t.err != nil {
		return "", t.err
	}
	answer, err := t.client.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: t.id,
		ToolCall:  sdk.ToolCallUpdate{ToolCallId: writeCall, Title: sdk.PatchSet(title), Content: sdk.PatchSet(content)},
		Options: []sdk.PermissionOption{
			{OptionId: allow, Name: "Allow", Kind: sdk.PermissionOptionKindAllowOnce},
			{OptionId: reject, Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce},
		},
	})
	if err := errors.Join(err, ctx.Err()); err != nil {
		return "", fmt.Errorf("ask for permission: %w", err)
	}

	status := sdk.ToolCallStatusFailed
	if chosen := answer.Outcome.Selected; chosen == nil || chosen.OptionId != allow {
		outcome = "That was not allowed, so I wrote nothing."
	} else if err := root.WriteFile(findingsFile, []byte(text), 0o644); err != nil {
		// The path in the error is the host's.
		outcome = fmt.Sprintf("I could not write %s: %v.", name, errors.Unwrap(err))
	} else {
		status, outcome = sdk.ToolCallStatusCompleted, "I wrote the findings to "+name+" in my workspace."
	}
	t.finish(ctx, writeCall, status, outcome)
	return outcome, nil
}

// plan shows the steps, of which the first few are done.
func (t *turn) plan(ctx context.Context, done int) {
	steps := []string{"Search the files", "Cite the best matches"}
	if t.mode == askMode {
		steps = append(steps, "Offer to save the findings")
	}
	entries := make([]sdk.PlanEntry, len(steps))
	for i, step := range steps {
		status := sdk.PlanEntryStatusPending
		if i < done {
			status = sdk.PlanEntryStatusCompleted
		} else if i == done {
			status = sdk.PlanEntryStatusInProgress
		}
		entries[i] = sdk.PlanEntry{Content: step, Priority: sdk.PlanEntryPriorityMedium, Status: status}
	}
	t.send(ctx, sdk.UpdatePlan(entries...))
}

func (t *turn) finish(ctx context.Context, call sdk.ToolCallId, status sdk.ToolCallStatus, output string) {
	t.send(ctx, sdk.UpdateToolCall(call, sdk.WithUpdateStatus(status),
		sdk.WithUpdateContent([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(output))})))
}

func (t *turn) say(ctx context.Context, text string) {
	for line := range strings.Lines(text) {
		t.send(ctx, sdk.UpdateAgentMessageText(line))
		select {
		case <-time.After(linePause):
		case <-ctx.Done():
		}
	}
}

func (t *turn) send(ctx context.Context, update sdk.SessionUpdate) {
	if t.err == nil {
		t.err = t.client.SessionUpdate(ctx, sdk.SessionNotification{SessionId: t.id, Update: update})
	}
}
