package slacksim_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
)

func markdown(text string) args { return args{"type": "markdown", "text": text} }

func quiet(kind, text string) args {
	return args{"type": "context", "elements": []args{{"type": kind, "text": text}}}
}

func buttons(label string, actions ...string) args {
	var elements []args
	for _, action := range actions {
		elements = append(elements, args{"type": "button", "action_id": action, "text": args{"type": "plain_text", "text": label}})
	}
	return args{"type": "actions", "elements": elements}
}

func blocks(all ...args) args { return args{"blocks": all} }

func TestContentAtALimitIsTakenAndBeyondItRefused(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{NoRateLimits: true})
	ts, x := c.call("chat.postMessage", args{"text": "first"}).TS, strings.Repeat
	dividers := func(n int) args { return blocks(slices.Repeat([]args{{"type": "divider"}}, n)...) }
	for _, limit := range []struct {
		code      string
		good, bad args
	}{
		{"msg_too_long", args{"text": x("é", 2000)}, args{"text": x("é", 2001)}},
		{"no_text", args{"text": "x"}, blocks()},
		{"msg_too_long", blocks(markdown(x("x", 12000))), blocks(markdown(x("x", 6000)), markdown(x("x", 6001)))},
		{"msg_blocks_too_long", blocks(markdown(x("x", 12000)), quiet("mrkdwn", x("x", 1200))), blocks(markdown(x("x", 12000)), quiet("mrkdwn", x("x", 1201)))},
		{"msg_blocks_too_many", dividers(50), dividers(51)},
		{"msg_blocks_too_many", blocks(markdown(x("# a\nb\n", 25))), blocks(markdown(x("# a\nb\n", 25) + "---"))},
		{"invalid_blocks", blocks(quiet("plain_text", x("x", 3000))), blocks(quiet("plain_text", x("x", 3001)))},
		{"invalid_blocks", blocks(quiet("plain_text", "x")), blocks(quiet("plain_text", ""))},
		{"invalid_blocks", blocks(markdown("x")), blocks(markdown(" "))},
		{"invalid_blocks", blocks(buttons(x("x", 75), "a")), blocks(buttons(x("🧪", 38), "a"))},
		{"invalid_blocks", blocks(buttons("x", "a", "b")), blocks(buttons("x", "a", "a"))},
		{"invalid_blocks", blocks(buttons("x", strings.Split("abcdefghijklmnopqrstuvwxy", "")...)), blocks(buttons("x", strings.Split("abcdefghijklmnopqrstuvwxyz", "")...))},
		{"invalid_blocks", dividers(1), blocks(args{"type": "divider", "colour": "red"})},
		{"markdown_text_conflict", args{"markdown_text": "x"}, args{"markdown_text": "x", "text": "x"}},
	} {
		before := len(c.Violations())
		limit.good["ts"], limit.bad["ts"] = ts, ts
		equal(t, "errors", []string{c.call("chat.update", limit.good).Error, c.call("chat.update", limit.bad).Error}, []string{"", limit.code})
		equal(t, "violations for "+limit.code, len(c.Violations())-before, 1)
	}
}

func TestPingsAreNoticed(t *testing.T) {
	t.Parallel()
	for leniency, want := range map[slacksim.Leniency][]string{
		{}:                 {"slack:U1", "everyone", "slack:S1", "slack:U2", "here", "slack:U3", "slack:U4"},
		slacksim.Lenient(): {"slack:U1", "everyone", "slack:S1", "slack:U4"},
	} {
		c := newClient(t, slacksim.Options{Leniency: leniency})
		post := blocks(markdown("<!subteam^S1> `<@U2>` @here &lt;@U9>"), quiet("plain_text", "<@U3>"), quiet("mrkdwn", "<@U4>"))
		post["text"] = "<@U1> <!channel>"
		post["ts"] = c.call("chat.postMessage", post).TS
		c.call("chat.update", post)
		equal(t, "pings", c.Pings(), want)
	}
}

func TestUnfurlsAreNoticed(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	post := blocks(markdown("https://example.test"))
	post["unfurl_links"], post["unfurl_media"] = false, false
	ts := c.call("chat.postMessage", post).TS
	equal(t, "violations", c.Violations(), nil)
	delete(post, "unfurl_media")
	c.call("chat.postMessage", post)
	c.awaitViolation("left to unfurl")
	c.call("chat.update", args{"ts": ts, "text": "https://example.test"})
	c.awaitViolation("a link in text")
}

func TestTokensScopesAndMembership(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{Manifest: `{"settings":{"socket_mode_enabled":true},"oauth_config":{"scopes":{"bot":["chat:write"]}}}`})
	post := func(opts slacksim.ChannelOptions) result {
		return c.call("chat.postMessage", args{"channel": bare(c.AddChannelWith("ops", opts)), "text": "x"})
	}
	theirs := c.Mention(c.ada, c.dev, "unheard")
	_, ts, _ := strings.Cut(bare(theirs.ID), ":")
	for want, got := range map[string]result{
		"invalid_auth":           c.send("https://slack.com/api/auth.test", "xoxb-other", nil),
		"not_allowed_token_type": c.call("apps.connections.open", args{}),
		"missing_scope":          c.call("conversations.info", args{}),
		"not_in_channel":         post(slacksim.ChannelOptions{WithoutBot: true}),
		"channel_not_found":      post(slacksim.ChannelOptions{WithoutBot: true, Private: true}),
		"cant_update_message":    c.call("chat.update", args{"ts": ts, "text": "x"}),
		"":                       post(slacksim.ChannelOptions{Private: true}),
	} {
		equal(t, "error", got.Error, want)
	}
	equal(t, "events with no subscription", c.Pending(), 0)
	c.call("chat.postEphemeral", args{"user": bare(c.ada), "thread_ts": ts, "text": "x"})
	c.awaitViolation("nobody sees it")
}

func TestRateLimits(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{RateScale: 0.001}) // so that nothing is earned during the test
	untilLimited := func(method string, body func() args) (taken int) {
		for ; ; taken++ {
			if got := c.call(method, body()); got.Status != http.StatusOK {
				equal(t, "status", got.Status, http.StatusTooManyRequests)
				equal(t, "has Retry-After", got.RetryAfter != "", true)
				return taken
			}
		}
	}
	ts := c.call("chat.postMessage", args{"text": "x"}).TS
	equal(t, "more posts in the channel", untilLimited("chat.postMessage", func() args { return args{"text": "x"} }), 2)
	equal(t, "more in the workspace", untilLimited("chat.postMessage", func() args { return args{"text": "x", "channel": bare(c.AddChannel("c"))} }), 97)
	equal(t, "edits", untilLimited("chat.update", func() args { return args{"text": "x", "ts": ts} }), 10)
	equal(t, "violations", c.Violations(), nil)
	equal(t, "an early retry", c.call("chat.update", args{"text": "x", "ts": ts}).Status, http.StatusTooManyRequests)
	c.awaitViolation("before its wait ended")
}

func TestFaults(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{NoRateLimits: true})
	match := slacksim.Match{Method: "chat.postMessage", Containing: "card"}
	c.Fail(slacksim.Fault{Match: match, Status: http.StatusBadGateway, Times: 2})
	c.Fail(slacksim.Fault{Match: match, Error: "fatal_error", After: true})
	c.Fail(slacksim.Fault{Match: match, Status: http.StatusTooManyRequests, RetryAfter: 1500 * time.Millisecond})
	equal(t, "another post", c.call("chat.postMessage", args{"text": "answer"}).Status, http.StatusOK)
	for _, want := range []result{{Status: 502}, {Status: 502}, {Status: 200, Error: "fatal_error"}, {Status: 429, Error: "ratelimited", RetryAfter: "2"}} {
		equal(t, "result", c.call("chat.postMessage", args{"text": "card"}), want)
	}
	equal(t, "posts that took effect", len(c.Threads(c.dev)), 2)
}

func TestAClickCanOvertakeTheResponseToItsPost(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	k, hold := c.dial(), c.Hold(slacksim.Match{Method: "chat.postMessage", Containing: "Allow"})
	returned := make(chan result, 1)
	go func() { returned <- c.call("chat.postMessage", blocks(buttons("Allow", "a"))) }()
	simtest.Await(t, c, "the card", hold.Reached)
	c.Click(c.ada, c.Posts(c.Threads(c.dev)[0])[0].Buttons[0])
	equal(t, "envelopes", []string{k.next().Type, k.next().Type}, []string{"events_api", "interactive"})
	equal(t, "responses", len(returned), 0)
	hold.Release()
	equal(t, "status", (<-returned).Status, http.StatusOK)
}

func TestResponseURLs(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	k := c.dial()
	c.Slash(c.ada, c.AddOthersDM(), "help")
	url := k.ack(k.next()).Payload.ResponseURL
	var statuses []int
	for _, body := range []args{blocks(markdown("x")), {"text": "x", "response_type": "in_channel"}, {"text": "a"}, {"text": "b"}, {"text": "c"}, {"text": "d"}} {
		statuses = append(statuses, c.send(url, "", body).Status)
	}
	equal(t, "statuses", statuses, []int{500, 500, 200, 200, 200, 404})
	equal(t, "shown", c.Private(c.ada), []string{"a", "b", "c"})
	equal(t, "violations", len(c.Violations()), 3)
}
