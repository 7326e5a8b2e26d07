package slack

import (
	"context"
	"fmt"
	"time"

	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

var _ gateway.Streamer = (*Platform)(nil)

// MayStream is false at the top level of a DM, since a stream needs a thread, and
// for a reader who is not a person of this workspace.
func (p *Platform) MayStream(ctx context.Context, thread ids.Thread, reader ids.User) bool {
	at := placeOf(thread)
	if refused, _ := p.streamless.Get(at.channel); refused || at.ts == "" || isIntegration(bare(reader)) {
		return false
	}
	u, err := p.users.get(ctx, bare(reader))
	return err == nil && !u.bot && !u.external
}

// StartStream starts a stream in a thread.
func (p *Platform) StartStream(ctx context.Context, thread ids.Thread, reader ids.User, text string) (ids.Message, error) {
	at := placeOf(thread)
	_, ts, err := p.api.StartStreamContext(ctx, at.channel, inThread(at), chunk(text),
		slackapi.MsgOptionRecipientUserID(bare(reader)), slackapi.MsgOptionRecipientTeamID(p.self.TeamID))
	switch codeOf(err) {
	case "unknown_method", "feature_not_enabled", "feature_disabled", "method_deprecated", "channel_type_not_supported",
		"missing_scope", "not_allowed_token_type", "invalid_chunks":
		p.streamless.Put(at.channel, true)
		err = fmt.Errorf("%w: %w", gateway.ErrNoStreams, err)
	}
	if err != nil {
		return "", failure("start a stream", err)
	}
	return place{at.channel, ts}.message(), nil
}

// FindStream looks for a reply of ours with no nonce. A stream takes no metadata
// when it starts, but each gets some when it is ended or, having died, edited.
func (p *Platform) FindStream(ctx context.Context, thread ids.Thread, since time.Time) (ids.Message, error) {
	at := placeOf(thread)
	return p.findOurs(ctx, at, func(m *message) bool {
		return m.Metadata.Payload.Nonce == "" && len(m.Files) == 0 && m.TS != at.ts && timeOf(m.TS).After(since)
	})
}

// AppendStream adds to a stream.
func (p *Platform) AppendStream(ctx context.Context, id ids.Message, text string) error {
	at := placeOf(id)
	_, _, err := p.api.AppendStreamContext(ctx, at.channel, at.ts, chunk(text))
	return failure("append to a stream", err)
}

// EndStream stops a stream.
func (p *Platform) EndStream(ctx context.Context, id ids.Message, rest gateway.Post) error {
	at, options := placeOf(id), []slackapi.MsgOption{stamp(found)}
	if rest.Body != "" {
		options = append(options, chunk(rest.Body))
	}
	// The text above may be the fullest of pages.
	if below, _ := footing(rest, maxPostText-dialect.PageSize, maxBlocks-1-2*dialect.MaxStandalone); len(below) > 0 {
		options = append(options, slackapi.MsgOptionBlocks(below...))
	}
	_, _, err := p.api.StopStreamContext(ctx, at.channel, at.ts, options...)
	return failure("end a stream", err)
}

// chunk is the one form in which text is sent, since a stream keeps to the first.
func chunk(text string) slackapi.MsgOption {
	return slackapi.MsgOptionChunks(slackapi.NewMarkdownTextChunk(text))
}
