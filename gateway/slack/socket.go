package slack

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

// All of an event's time limits count from its arrival, so that they do not add
// up along a lane.
const (
	ackWindow    = 3 * time.Second // Slack's
	handleWindow = 2500 * time.Millisecond
	namingWindow = time.Second
)

const (
	maxJobs  = 512
	maxFrame = 8 << 20
	// lastRetry is the retry_attempt after which Slack drops an event, some 6 minutes on.
	lastRetry = 3
	// lingerTime is how long replies may hold up a shutdown.
	lingerTime = 2 * time.Second

	tryAgain gateway.Reply = "That did not go through. Please try again in a moment."
)

var errBusy = errors.New("too many events are waiting")

// listener is one Run.
type listener struct {
	*Platform
	handler gateway.Handler
	socket  *socketmode.Client
	// Replies have lanes of their own, so that a slow one delays no ack.
	jobs, replies *gateway.Lanes
	// startOver ends slack-go's present pause between attempts to connect.
	startOver atomic.Pointer[context.CancelFunc]
	// answered holds the messages that were handled, or whose author was told to try again.
	answered *gateway.Cache[ids.Message, bool]
}

// Run holds a Socket Mode connection, and passes its events to h.
func (p *Platform) Run(ctx context.Context, h gateway.Handler) error {
	l := &listener{
		Platform: p, handler: h, jobs: gateway.NewLanes(maxJobs), replies: gateway.NewLanes(maxJobs),
		socket:   socketmode.New(p.api, socketmode.OptionDialer(p.dialer), socketmode.OptionReadLimit(maxFrame), socketmode.OptionPingInterval(p.patience.silence)),
		answered: gateway.NewCache[ids.Message, bool](cacheSize, 10*time.Minute),
	}
	// The socket and the replies outlast ctx, for the events that are under way.
	outgoing, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	listening, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var connection sync.WaitGroup
	connection.Go(func() { stop(l.connect(outgoing)) })
	connection.Go(func() { stop(p.watchToken(listening)) })
	for listening.Err() == nil {
		select {
		case <-listening.Done():
		case event := <-l.socket.Events:
			if err := l.receive(listening, outgoing, event); err != nil {
				stop(err)
			}
		}
	}
	defer time.AfterFunc(lingerTime, hangUp).Stop()
	l.jobs.Wait()
	l.replies.Wait()
	hangUp()
	connection.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(listening)
}

// receive never waits for the handler: slack-go stops answering pings when its
// events are not read. It returns an error only if reconnecting is futile.
func (l *listener) receive(ctx, outgoing context.Context, event socketmode.Event) error {
	if event.Type == socketmode.EventTypeHello || event.Type == socketmode.EventTypeConnecting {
		l.presence.Set(event.Type == socketmode.EventTypeHello)
	}
	switch data := event.Data.(type) {
	case *socketmode.ConnectedEvent:
		l.log.InfoContext(ctx, "connected to Slack", "workspace", l.self.Team, "bot", l.self.User)
	case *slackapi.ConnectionErrorEvent:
		return l.failedToConnect(ctx, data)
	case *slackapi.ConnectingEvent:
		if data.ConnectionCount > 0 && data.Attempt == 1 {
			l.log.InfoContext(ctx, "the Slack socket closed or went silent: reconnecting")
		}
	case *socketmode.ErrorBadMessage:
		// One element that slack-go does not know fails a whole envelope, which may
		// yet hold a question. Its reason is not logged, as it may quote the payload.
		event.Request = new(socketmode.Request)
		if err := decodeLoosely(data.Message, event.Request); err != nil {
			l.log.WarnContext(ctx, "unreadable frame from Slack", "error", err)
		}
	}
	if event.Request != nil && event.Request.EnvelopeID != "" {
		l.accept(ctx, outgoing, event.Request)
	}
	return nil
}

func (l *listener) accept(ctx, outgoing context.Context, envelope *socketmode.Request) {
	arrived := time.Now()
	j, err := l.translate(envelope)
	if err != nil {
		l.log.WarnContext(ctx, "unreadable event from Slack", "error", err)
	}
	if j == nil || err != nil {
		l.ack(outgoing, envelope, arrived)
		return
	}
	finish := func(reply gateway.Reply, err error) {
		if err == nil {
			l.ack(outgoing, envelope, arrived)
			l.markAnswered(j)
			l.reply(outgoing, j.replyTo, reply)
			return
		}
		comesAgain := envelope.Type == socketmode.RequestTypeEventsAPI && envelope.RetryAttempt < lastRetry
		l.log.WarnContext(ctx, "a Slack event was not handled", "thread", j.lane, "redelivered", comesAgain, "error", err)
		if !comesAgain && l.markAnswered(j) {
			to := j.replyTo
			to.onlyIfJoined = j.overheard
			l.reply(outgoing, to, tryAgain)
		}
	}
	queued := l.jobs.Go(string(j.lane), func() {
		handling, cancel := context.WithDeadline(ctx, arrived.Add(handleWindow))
		defer cancel()
		naming, cancel := context.WithDeadline(handling, arrived.Add(namingWindow))
		defer cancel()
		finish(j.run(handling, naming, l.handler))
	})
	if !queued {
		finish("", errBusy)
	}
}

// markAnswered reports whether this is news. A mention comes as two events, of
// which one is enough.
func (l *listener) markAnswered(j *job) bool {
	if j.message == "" {
		return true
	}
	_, already := l.answered.Get(j.message)
	l.answered.Put(j.message, true)
	return !already
}

// ack gives up once Slack has: with no socket, slack-go would wait for good.
func (l *listener) ack(ctx context.Context, envelope *socketmode.Request, arrived time.Time) {
	ctx, cancel := context.WithDeadline(ctx, arrived.Add(ackWindow))
	defer cancel()
	err := ctx.Err()
	if err == nil {
		err = l.socket.AckCtx(ctx, envelope.EnvelopeID, nil)
	}
	if err != nil {
		l.log.WarnContext(ctx, "a Slack event was not acknowledged in time", "error", err)
	}
}

func (l *listener) reply(ctx context.Context, to audience, reply gateway.Reply) {
	if reply == "" || to.user == "" {
		return
	}
	report := func(err error) {
		if err != nil {
			l.log.WarnContext(ctx, "a private reply was not shown", "user", prefix+to.user, "error", err)
		}
	}
	if !l.replies.Go(to.user, func() { report(l.whisper(ctx, to, string(reply))) }) {
		report(errBusy)
	}
}
