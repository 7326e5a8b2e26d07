package slacksim_test

import (
	"io"
	"testing"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
)

func TestAMentionComesTwiceAndOurOwnWritesComeBack(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	first, second := c.dial(), c.dial()
	c.Mention(c.ada, c.dev, "why?")
	a, b := second.ack(second.next()).Payload, first.ack(first.next()).Payload
	equal(t, "types", []string{a.Event.Type, b.Event.Type}, []string{"message", "app_mention"})
	equal(t, "one ts under two event ids", a.Event.TS == b.Event.TS && a.EventID != b.EventID, true)

	c.call("chat.update", args{"text": "b", "ts": c.call("chat.postMessage", args{"text": "a"}).TS})
	equal(t, "the echo has a bot id", second.ack(second.next()).Payload.Event.BotID != "", true)
	equal(t, "the edit's echo", first.ack(first.next()).Payload.Event.Subtype, "message_changed")
	simtest.Await(t, c, "the acks", func() bool { return c.Pending() == 0 })
	equal(t, "violations", c.Violations(), nil)
}

func TestEventsGetThreeRetriesAndCommandsNone(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{AckTimeout: 5 * time.Millisecond, RetryDelays: []time.Duration{0, time.Millisecond, time.Millisecond}})
	k := c.dial()
	c.Slash(c.ada, c.dev, "help")
	c.DM(c.ada, "hello")
	equal(t, "type", k.next().Type, "slash_commands")
	for attempt := range 4 {
		equal(t, "attempt", k.next().Attempt, attempt)
	}
	simtest.Await(t, c, "Slack to give up", func() bool { return c.Lost() == 2 && c.Pending() == 0 })
}

func TestWithNoSocketEventsWaitAndCommandsAreLost(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	c.Slash(c.ada, c.dev, "help")
	c.DM(c.ada, "hello")
	equal(t, "lost and pending", []int{c.Lost(), c.Pending()}, []int{1, 1})
	equal(t, "attempt", c.dial().next().Attempt, 2)
}

func TestAnAckOnAnotherSocket(t *testing.T) {
	t.Parallel()
	for anySocket, pending := range map[bool]int{false: 1, true: 0} {
		c := newClient(t, slacksim.Options{AckTimeout: time.Hour, AcksOnAnySocket: anySocket})
		first := c.dial()
		c.DM(c.ada, "hello")
		second := c.dial()
		second.ack(first.next())
		second.ack(frame{ID: "made up"})
		c.awaitViolation("awaits none")
		equal(t, "pending", c.Pending(), pending)
	}
}

func TestALateAckIsAViolation(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	k := c.dial()
	c.DM(c.ada, "hello")
	original := k.next()
	k.next() // the retry comes when the time is up
	k.ack(original)
	c.awaitViolation("a late ack")
}

func TestTheEleventhSocketIsTurnedAway(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	for range 10 {
		c.dial()
	}
	equal(t, "reason", c.dial().next().Reason, "too_many_websockets")
	equal(t, "sockets", c.Sockets(), 10)
}

func TestSocketsArePinged(t *testing.T) {
	t.Parallel()
	k := newClient(t, slacksim.Options{PingEvery: time.Millisecond}).dial()
	k.SetPingHandler(func(string) error { return io.EOF })
	_, _, err := k.ReadMessage()
	equal(t, "what ended the read", err.Error(), io.EOF.Error())
}
