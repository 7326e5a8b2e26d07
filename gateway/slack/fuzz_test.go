package slack

import (
	"log/slog"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/slack-go/slack/socketmode"
)

// offline is a reader with no look-ups to spend.
func offline() *reader {
	p := &Platform{log: slog.New(slog.DiscardHandler)}
	p.self.UserID = "U0BOT"
	p.users, p.channels, p.files = newLookup(p.fetchUser), newLookup(p.fetchChannel), newLookup(p.fetchFile)
	return &reader{Platform: p}
}

func FuzzInboundText(f *testing.F) {
	for _, seed := range []string{"<@U0BOT>: a &lt; b <@U0BOT>", "<@U0BOT>,<@U0BOT|x>", "<#C1|> <!date^1|x> <!|> <a:|b> &amp;lt;", "<<@>"} {
		f.Add(seed)
	}
	r := offline()
	f.Fuzz(func(t *testing.T, text string) {
		if got := r.decode(t.Context(), escape(text)); got != text {
			t.Errorf("typed %q, read %q", text, got)
		}
		if got := r.trimMention(text); !strings.Contains(text, got) {
			t.Errorf("%q is no part of %q", got, text)
		}
		if got := r.text(t.Context(), &message{User: "U1", Text: text}); utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("%q was cut inside a character: %q", text, got)
		}
	})
}

func FuzzRichText(f *testing.F) {
	f.Add(`[{"type":"rich_text","elements":[{"type":"rich_text_list","indent":-9,"style":"ordered","elements":[{"type":"link"}]}]}]`, "<@U0BOT>")
	f.Add(`[{"type":"table","rows":[[],[{"type":"text","style":{"code":true},"text":{"text":7}}]]},{"type":"context"}]`, "a &amp; b")
	r := offline()
	f.Fuzz(func(t *testing.T, blocks, words string) {
		m := message{BotID: "B1"}
		if decodeLoosely([]byte(blocks), &m.Blocks) != nil {
			return
		}
		if got := r.text(t.Context(), &m); !utf8.ValidString(got) {
			t.Errorf("%s reads as %q", blocks, got)
		}
		section := node{Type: "rich_text_section", Elements: []node{{Type: "text", Text: nodeText(words)}}}
		if got := r.decode(t.Context(), section.flat()); got != words {
			t.Errorf("the words %q read as %q", words, got)
		}
	})
}

func FuzzIDs(f *testing.F) {
	for _, seed := range []string{"U123", " <@w1|ada> ", "<!subteam^S1>", "ſ1", "C1:1.5", "D1", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		id, kind, err := ParseID(typed)
		if err != nil {
			return
		}
		if again, same, err := ParseID(id); again != id || same != kind || err != nil {
			t.Errorf("%q gave %q, and that %q (%v)", typed, id, again, err)
		}
		for _, at := range []place{{id, ""}, {id, "1.5"}} {
			if placeOf(at.thread()) != at || placeOf(at.message()) != at || escape(id) != id {
				t.Errorf("%q does not survive as part of an id or a mention", id)
			}
		}
	})
}

func FuzzEnvelope(f *testing.F) {
	f.Add(`{"event":{"type":"message","channel":"D1","ts":"1.5","user":"U1","text":"hi"}}`)
	f.Add(`{"user_id":"U1","channel_id":"C1","user":{"id":"U1"},"container":{"message_ts":"1"},"actions":[{}]}`)
	f.Add(`{"type":"view_submission","user":{"id":"U1"},"view":{"private_metadata":"{\"fields\":999,\"button\":{\"message_ts\":\"1\"}}"}}`)
	p := offline().Platform
	f.Fuzz(func(t *testing.T, payload string) {
		for _, kind := range []string{socketmode.RequestTypeEventsAPI, socketmode.RequestTypeSlashCommands, socketmode.RequestTypeInteractive} {
			j, _ := p.translate(&socketmode.Request{Type: kind, Payload: []byte(payload)})
			if j != nil && (j.run == nil || !strings.HasPrefix(string(j.lane), name)) {
				t.Errorf("%s %s gave %+v", kind, payload, j)
			}
		}
	})
}
