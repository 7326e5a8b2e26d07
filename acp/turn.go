package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// StopReason is why a turn ended.
type StopReason string

// The reasons that the protocol defines. Any other that an agent gives is passed on.
const (
	StopEndTurn         StopReason = "end_turn"
	StopMaxTokens       StopReason = "max_tokens"
	StopMaxTurnRequests StopReason = "max_turn_requests"
	StopRefusal         StopReason = "refusal"
	StopCancelled       StopReason = "cancelled"
)

// Turn is one prompt and all that follows it.
type Turn struct {
	session *Session
	history *[]Entry // the pending history that the prompt carried
	mailbox *mailbox
	tools   toolTable
	files   fileTable
	events  chan Event

	ended     chan struct{} // closed once reason and err are set
	delivered chan struct{} // closed with events, once cut is set
	reason    StopReason
	err       error
	cut       bool // events were dropped

	// Guarded by session.mu.
	grace     *time.Timer // set by Cancel
	questions []*request
}

// Prompt starts a turn, and returns once the prompt is written; ctx bounds only that.
//
// An error that wraps [ErrNotSent] means that the agent certainly did not get the prompt; [ErrBusy] comes that
// way, and so does [ErrUnsupported] for content that the agent cannot take. After any other error it may have:
// that turn is cancelled, and the session is busy until it ends.
func (s *Session) Prompt(ctx context.Context, content ...Content) (*Turn, error) {
	return s.prompt(ctx, content, true)
}

// PromptAlone is like Prompt, but leaves the pending history for a later prompt. Use it for a [SlashCommand],
// which the agent sees only at the very start of a prompt.
func (s *Session) PromptAlone(ctx context.Context, content ...Content) (*Turn, error) {
	return s.prompt(ctx, content, false)
}

func (s *Session) prompt(ctx context.Context, content []Content, withHistory bool) (*Turn, error) {
	t, call, err := s.startTurn(ctx, content, withHistory)
	if err != nil {
		return nil, promptError(err)
	}
	if err := s.client.conn.flush(ctx, call); err != nil {
		if errors.Is(err, ErrNotSent) {
			t.settle(nil, err)
		}
		t.mailbox.close()
		t.Cancel()
		s.client.deliveries.Done()
		return nil, promptError(err)
	}
	go t.deliver()
	return t, nil
}

func promptError(err error) error { return fmt.Errorf("%s: %w", sdk.AgentMethodSessionPrompt, err) }

// startTurn queues the prompt under the session's lock, so that no cancel can get ahead of it.
func (s *Session) startTurn(ctx context.Context, content []Content, withHistory bool) (*Turn, *call, error) {
	c := s.client
	for _, block := range content {
		if !c.can.Takes(block.Kind) {
			return nil, nil, notSent(unsupported(string(block.Kind) + " content"))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(content) == 0:
		return nil, nil, notSent(errors.New("the prompt is empty"))
	case c.closing:
		return nil, nil, notSent(cmp.Or(c.Err(), ErrClosed))
	case s.closed:
		return nil, nil, notSent(ErrSessionClosed)
	case s.turn != nil:
		return nil, nil, notSent(ErrBusy)
	}
	t := &Turn{
		session: s, mailbox: newMailbox(), files: fileTable{seen: map[toolFile]bool{}},
		events: make(chan Event), ended: make(chan struct{}), delivered: make(chan struct{}),
	}
	if withHistory {
		t.history = s.pending
	}
	req := sdk.PromptRequest{
		SessionId: sdk.SessionId(s.id),
		Prompt:    wireBlocks(slices.Concat(transcript(orZero(t.history), c.can), content)),
	}
	call, err := c.conn.begin(ctx, sdk.AgentMethodSessionPrompt, req, t.settle)
	if err != nil {
		return nil, nil, err
	}
	s.turn = t
	c.deliveries.Add(1)
	return t, call, nil
}

// Events returns the turn's events in the agent's order. The channel is closed after the last one, once the
// turn has ended. Keep reading until then, also after Cancel: a large backlog makes the agent wait.
func (t *Turn) Events() <-chan Event { return t.events }

// Result waits until Events is closed and says how the turn ended. After Cancel, any answer from the agent,
// even an error, is StopCancelled. Otherwise an error is the agent's [*Error] or the Client's Err, and
// [ErrClosed] if closing the Client dropped some of the events.
func (t *Turn) Result() (StopReason, error) {
	<-t.delivered
	if t.cut && t.err == nil {
		return "", promptError(ErrClosed)
	}
	return t.reason, t.err
}

// Cancel asks the agent to stop, and dismisses its open and later questions. It never blocks:
// the turn goes on until the agent answers, or is killed for taking longer than CancelGrace. Cancelling again,
// or after the turn has ended, does nothing.
func (t *Turn) Cancel() {
	s, conn := t.session, t.session.client.conn
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != t || t.grace != nil {
		return
	}
	t.grace = time.AfterFunc(s.client.opts.CancelGrace, func() { conn.fail(ErrCancelIgnored) })
	conn.post(message{Method: sdk.AgentMethodSessionCancel, Params: sdk.CancelNotification{SessionId: sdk.SessionId(s.id)}})
	t.dismissQuestions()
}

// settle ends the turn with the agent's answer, or with the reason why none will come.
func (t *Turn) settle(result json.RawMessage, err error) {
	s := t.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != t {
		return
	}
	s.turn = nil
	if err == nil && s.pending == t.history {
		s.pending = nil
	}
	if t.grace != nil {
		t.grace.Stop()
	}
	if t.reason, err = stopReason(result, err, t.grace != nil); err != nil {
		t.err = promptError(err)
	}
	t.dismissQuestions()
	t.mailbox.close()
	close(t.ended)
}

func stopReason(result json.RawMessage, err error, cancelled bool) (StopReason, error) {
	_, refused := errors.AsType[*Error](err)
	if cancelled && (err == nil || refused) {
		return StopCancelled, nil
	}
	if err != nil {
		return "", err
	}
	var res sdk.PromptResponse
	if json.Unmarshal(result, &res) != nil || res.StopReason == "" {
		return "", fmt.Errorf("the agent gave no stop reason: %q", excerpt(result))
	}
	return StopReason(res.StopReason), nil
}

func (t *Turn) emit(e Event) { t.mailbox.put(e, t.session.client.conn.alive.Done()) }

// deliver moves events from the mailbox to the caller.
func (t *Turn) deliver() {
	c := t.session.client
	defer c.deliveries.Done()
	defer close(t.events)
	defer close(t.delivered)
	for e, ok := t.mailbox.take(); ok; e, ok = t.mailbox.take() {
		select {
		case t.events <- e:
		case <-c.dropped:
			t.cut = true
			return
		}
	}
}
