package discord

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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

// Open implements [gateway.Poster]. The root stays in the channel, and the thread hangs from it.
func (p *Platform) Open(ctx context.Context, in ids.Channel, title string, root gateway.Post) (ids.Thread, ids.Message, error) {
	var parent snowflake
	if err := scan(in, &parent); err != nil {
		return "", "", err
	}
	c, err := p.channel(ctx, parent)
	if err != nil {
		return "", "", err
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
	out.Mentions.Users = nil // they were notified when the post was made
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
		return "", notStarted
	}
	if err != nil {
		return "", err
	}
	p.opened.Put(t.id, made.id)
	return made.ID(), nil
}

func (p *Platform) send(ctx context.Context, in snowflake, out outgoing, file *gateway.File) (messageRef, error) {
	r := newRequest(http.MethodPost, out, "/channels/%v/messages", in)
	r.file = file
	var made struct{ ID snowflake }
	err := p.rest.do(ctx, r, &made)
	return messageRef{in, made.ID}, err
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
			if err := p.start(ctx, t, label(title, 100, untitled)); err != nil {
				return err
			}
		}
		_ = p.cfg.Ledger.Remember(ctx, key, "1", openedFor)
	}
	p.opened.Put(t.id, 0)
	return nil
}

func (p *Platform) start(ctx context.Context, t thread, title string) error {
	body := struct {
		Name    string `json:"name"`
		Minutes int    `json:"auto_archive_duration"`
	}{title, 1440}
	err := p.rest.do(ctx, newRequest(http.MethodPost, body, "/channels/%v/messages/%v/threads", t.parent, t.id), nil)
	switch {
	case codeOf(err) == discordgo.ErrCodeThreadAlreadyCreatedForThisMessage:
		return nil
	case errors.Is(err, gateway.ErrRefused) && title != untitled:
		return p.start(ctx, t, untitled) // a name that AutoMod blocks must not cost the answer
	}
	return err
}
