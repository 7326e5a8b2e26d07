package discord

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

const (
	untitled = "Question"
	// openedFor is how long we know not to start a thread again that somebody deleted.
	openedFor = 30 * 24 * time.Hour
)

// Open implements [gateway.Poster]. In a forum the root is inside the new post.
// Elsewhere it stays in the channel, and the thread hangs from it.
func (p *Platform) Open(ctx context.Context, in ids.Channel, title string, root gateway.Post) (ids.Thread, ids.Message, error) {
	var parent snowflake
	if err := scan(in, &parent); err != nil {
		return "", "", err
	}
	c, err := p.channel(ctx, parent)
	switch {
	case err != nil:
		return "", "", err
	case c.isForum():
		post, err := p.start(ctx, title, new(render(root)), "/channels/%v/threads", parent)
		if err != nil {
			return "", "", err
		}
		return c.threadOf(post).ID(), messageRef{post, post}.ID(), nil
	case !c.startsThreads():
		return "", "", gateway.ErrNoThreads
	}
	first, err := p.send(ctx, parent, render(root).once(rand.Text()[:25]), nil)
	if err != nil {
		return "", "", err
	}
	t := c.threadOf(first.id)
	// The root stands, so a failure that may pass is left to the thread's first post.
	if err := p.ensure(ctx, t, title); refused(err) {
		_ = p.Delete(ctx, first.ID()) // at worst it stays, as a question with no thread
		return "", "", err
	}
	return t.ID(), first.ID(), nil
}

// Rename implements [gateway.Poster]. Discord allows about two in ten minutes. One
// past that is dropped, since reporting the wait would hold up the thread's posts.
func (p *Platform) Rename(ctx context.Context, id ids.Thread, title string) error {
	t, err := parseThread(id)
	if err != nil || t.direct() {
		return err
	}
	c, err := p.channel(ctx, t.id)
	if title = label(title, 100, c.Name); err == nil && c.Owner == p.self && title != c.Name {
		if err = p.rest.do(ctx, newRequest(http.MethodPatch, map[string]string{"name": title}, "/channels/%v", t.id), &c); err == nil {
			p.channels.Put(t.id, c)
		}
	}
	if limit := limitOf(err); limit != nil && !limit.Global || errors.Is(err, gateway.ErrThreadGone) {
		p.log.Info("a thread keeps its name", "thread", id, "cause", err)
		return nil
	}
	return err
}

// ensure starts a thread from its first message, unless it is known to have existed.
func (p *Platform) ensure(ctx context.Context, t thread, title string) error {
	if _, ok := p.opened.Get(t.id); ok || t.direct() {
		return nil
	}
	// The ledger only saves a call, and a deleted thread from coming back: posts go on without it.
	key := prefix + "opened:" + t.id.String()
	if before, _ := p.cfg.Ledger.Recall(ctx, key); before == "" {
		if _, seen := p.channels.Get(t.id); !seen {
			_, err := p.start(ctx, title, nil, "/channels/%v/messages/%v/threads", t.parent, t.id)
			if err != nil && codeOf(err) != discordgo.ErrCodeThreadAlreadyCreatedForThisMessage {
				return err
			}
		}
		_ = p.cfg.Ledger.Remember(ctx, key, "1", openedFor)
	}
	p.opened.Put(t.id, 0)
	return nil
}

// start makes a thread at path. Only a forum's post comes with its first message.
func (p *Platform) start(ctx context.Context, title string, first *outgoing, path string, args ...any) (snowflake, error) {
	body := struct {
		Name    string    `json:"name"`
		Minutes int       `json:"auto_archive_duration"`
		First   *outgoing `json:"message,omitempty"`
	}{label(title, 100, untitled), 1440, first}
	var made channel
	err := p.rest.do(ctx, newRequest(http.MethodPost, body, path, args...), &made)
	if errors.Is(err, gateway.ErrRefused) && codeOf(err) != discordgo.ErrCodeThreadAlreadyCreatedForThisMessage && body.Name != untitled {
		return p.start(ctx, untitled, first, path, args...) // a name that AutoMod blocks must not cost the answer
	}
	if err == nil {
		p.channels.Put(made.ID, made)
	}
	return made.ID, err
}
