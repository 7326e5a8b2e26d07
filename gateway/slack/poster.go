package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// Open posts root in a channel or a DM, for replies to gather under.
func (p *Platform) Open(ctx context.Context, in ids.Channel, _ string, root gateway.Post) (ids.Thread, ids.Message, error) {
	_, ts, err := p.api.PostMessageContext(ctx, bare(in), layout(root), noUnfurl)
	if err != nil {
		return "", "", failure("open a thread", err)
	}
	at := place{bare(in), ts}
	return at.thread(), at.message(), nil
}

// Create posts in a thread. Slack has no idempotency key, so the nonce rides in
// the post's metadata, where a second attempt looks for it.
func (p *Platform) Create(ctx context.Context, to gateway.Destination, post gateway.Post) (ids.Message, error) {
	thread := placeOf(to.Thread)
	if to.Again {
		id, err := p.findOurs(ctx, thread, func(m *message) bool { return m.Metadata.Payload.Nonce == to.Nonce })
		if id != "" || err != nil {
			return id, err
		}
	}
	_, ts, posted, err := p.api.PostMessageWithResponseContext(ctx, thread.channel,
		layout(post), noUnfurl, inThread(thread), stamp(to.Nonce))
	if err != nil {
		return "", failure("post", err)
	}
	id := place{thread.channel, ts}.message()
	if thread.ts != "" && posted.Timestamp != "" && posted.ThreadTimestamp == "" {
		// A reply to a deleted message lands in the channel, where nobody asked for it.
		if err := p.Delete(ctx, id); err != nil {
			p.log.WarnContext(ctx, "a reply to a deleted message stays in its channel", "post", id, "error", err)
		}
		return "", fmt.Errorf("slack: post: %w: its first message was deleted", gateway.ErrThreadGone)
	}
	return id, nil
}

// Upload shares a file. A second attempt looks for the first by its name.
func (p *Platform) Upload(ctx context.Context, to gateway.Destination, upload gateway.File) error {
	if upload.Name == "" || upload.Content == "" {
		return fmt.Errorf("slack: upload: %w: a file needs a name and content", gateway.ErrRefused)
	}
	thread := placeOf(to.Thread)
	if to.Again {
		id, err := p.findOurs(ctx, thread, func(m *message) bool {
			return slices.ContainsFunc(m.Files, func(f file) bool { return f.Name == upload.Name })
		})
		if id != "" || err != nil {
			return err
		}
	}
	_, err := p.api.UploadFileContext(ctx, slackapi.UploadFileParameters{
		Filename: upload.Name, Title: upload.Name, Reader: strings.NewReader(upload.Content), FileSize: len(upload.Content),
		Channel: thread.channel, ThreadTimestamp: thread.ts,
	})
	return failure("upload", err)
}

// Edit replaces a post's blocks. Slack keeps its metadata.
func (p *Platform) Edit(ctx context.Context, id ids.Message, post gateway.Post) error {
	at, options := placeOf(id), []slackapi.MsgOption{layout(post)}
	if post.Streamed {
		options = append(options, stamp(found))
	}
	_, _, _, err := p.api.UpdateMessageContext(ctx, at.channel, at.ts, options...)
	return failure("edit", err)
}

// Delete removes a post.
func (p *Platform) Delete(ctx context.Context, id ids.Message) error {
	at := placeOf(id)
	_, _, err := p.api.DeleteMessageContext(ctx, at.channel, at.ts)
	return failure("delete", err)
}

// Rename does nothing: Slack's threads have no titles.
func (*Platform) Rename(context.Context, ids.Thread, string) error { return nil }

// found is the nonce of a post that nobody will look for again.
const found = "found"

func stamp(nonce string) slackapi.MsgOption {
	return slackapi.MsgOptionMetadata(slackapi.SlackMetadata{EventType: "chatbot_post", EventPayload: map[string]any{"nonce": nonce}})
}

// noUnfurl needs both flags: either alone leaves Slack fetching some links.
var noUnfurl = slackapi.MsgOptionCompose(slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl())

func inThread(thread place) slackapi.MsgOption {
	if thread.ts == "" {
		return slackapi.MsgOptionCompose()
	}
	return slackapi.MsgOptionTS(thread.ts)
}
