package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// SessionInfo describes a session that the agent has kept. Title and Updated are zero if it did not give them.
type SessionInfo struct {
	ID         SessionID
	Dir, Title string
	Updated    time.Time
}

// ListSessions yields the sessions that the agent has kept for dir or, if that is empty, for any directory. It
// asks for each page when the loop reaches it. An error is the last thing yielded.
func (c *Client) ListSessions(ctx context.Context, dir string) iter.Seq2[SessionInfo, error] {
	return func(yield func(SessionInfo, error) bool) {
		if err := c.listSessions(ctx, dir, func(s SessionInfo) bool { return yield(s, nil) }); err != nil {
			yield(SessionInfo{}, err)
		}
	}
}

func (c *Client) listSessions(ctx context.Context, dir string, yield func(SessionInfo) bool) error {
	const method = sdk.AgentMethodSessionList
	var req sdk.ListSessionsRequest
	if !c.can.List {
		return unsupported(method)
	}
	if dir != "" {
		if !filepath.IsAbs(dir) {
			return fmt.Errorf("%s: %w", method, notAbsolute(dir))
		}
		req.Cwd = &dir
	}
	for seen := map[string]bool{}; ; {
		var page sdk.ListSessionsResponse
		if err := c.conn.request(ctx, method, req, func(result json.RawMessage) error { return json.Unmarshal(result, &page) }); err != nil {
			return err
		}
		for _, s := range page.Sessions {
			updated, _ := time.Parse(time.RFC3339, orZero(s.UpdatedAt))
			if !yield(SessionInfo{ID: SessionID(s.SessionId), Dir: s.Cwd, Title: orZero(s.Title), Updated: updated}) {
				return nil
			}
		}
		cursor := orZero(page.NextCursor)
		if cursor == "" {
			return nil
		}
		if seen[cursor] {
			return fmt.Errorf("%s: the agent's pages go round in a circle", method)
		}
		seen[cursor], req.Cursor = true, &cursor
	}
}

// DeleteSession has the agent erase a session. It first closes any idle Session that has the id.
func (c *Client) DeleteSession(ctx context.Context, id SessionID) error {
	const method = sdk.AgentMethodSessionDelete
	if !c.can.Delete {
		return unsupported(method)
	}
	if err := c.register(id, nil); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return c.conn.request(ctx, method, sdk.DeleteSessionRequest{SessionId: sdk.SessionId(id)}, ignoreResult)
}
