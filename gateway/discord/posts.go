package discord

import (
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// Create implements [gateway.Poster]. It starts the thread if this is its first post.
func (p *Platform) Create(ctx context.Context, to gateway.Destination, post gateway.Post) (ids.Message, error) {
	return p.create(ctx, to, render(post), nil)
}

// Upload implements [gateway.Poster].
func (p *Platform) Upload(ctx context.Context, to gateway.Destination, file gateway.File) error {
	_, err := p.create(ctx, to, plain("", 0), &file)
	return err
}

// Edit implements [gateway.Poster].
func (p *Platform) Edit(ctx context.Context, id ids.Message, post gateway.Post) error {
	out := render(post)
	out.Mentions.Users, out.Mentions.Roles = nil, nil // they were notified when the post was made
	return p.change(ctx, http.MethodPatch, id, out)
}

// Delete implements [gateway.Poster].
func (p *Platform) Delete(ctx context.Context, id ids.Message) error {
	return p.change(ctx, http.MethodDelete, id, nil)
}

func (p *Platform) change(ctx context.Context, method string, id ids.Message, body any) error {
	m, err := parseMessage(id)
	if err != nil {
		return err
	}
	err = p.rest.do(ctx, newRequest(method, body, "/channels/%v/messages/%v", m.channel, m.id), nil)
	if codeOf(err) == discordgo.ErrCodePerformedOperationOnArchivedThread {
		// Only the post is lost: a new one brings the thread back.
		return fmt.Errorf("%w: its thread is archived", gateway.ErrPostGone)
	}
	return err
}

func (p *Platform) create(ctx context.Context, to gateway.Destination, out outgoing, file *gateway.File) (ids.Message, error) {
	t, err := parseThread(to.Thread)
	if err != nil {
		return "", err
	}
	// A thread that cannot be started may be there all the same, as a forum's posts are.
	notStarted := p.ensure(ctx, t, to.Title)
	if notStarted != nil && !refused(notStarted) {
		return "", notStarted
	}
	made, err := p.sendOnce(ctx, t.id, to, out, file)
	if notStarted != nil && codeOf(err) == discordgo.ErrCodeUnknownChannel && codeOf(notStarted) != discordgo.ErrCodeUnknownMessage {
		p.excuse(ctx, t)
		return "", notStarted
	}
	if err != nil {
		return "", err
	}
	p.opened.Put(t.id, made.id)
	return made.ID(), nil
}

// excuse answers a mention from which no thread may be started, so that it is not
// met with silence. The nonce makes it once, however many posts were meant for there.
func (p *Platform) excuse(ctx context.Context, t thread) {
	out := plain("I cannot start a thread here, so I cannot answer. "+p.Limits().Invitation, 0).once(digest("excuse" + string(t.ID())))
	out.ReplyTo = &discordgo.MessageReference{MessageID: t.id.String(), FailIfNotExists: new(false)}
	if _, err := p.send(ctx, t.parent, out, nil); err != nil {
		p.cfg.Log.Warn("could not say why there is no thread", "thread", t.ID(), "error", err)
	}
}

func (p *Platform) send(ctx context.Context, in snowflake, out outgoing, file *gateway.File) (messageRef, error) {
	r := newRequest(http.MethodPost, out, "/channels/%v/messages", in)
	r.file = file
	var made struct{ ID snowflake }
	err := p.rest.do(ctx, r, &made)
	return messageRef{in, made.ID}, err
}
