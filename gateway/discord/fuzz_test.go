package discord

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

func offline() *Platform {
	return &Platform{self: 7, channels: gateway.NewCache[snowflake, channel](1, time.Hour)}
}

func FuzzInboundText(f *testing.F) {
	for _, seed := range []string{"<@7>, hi <@!8> <@&9> <#1>", "<a:wave:12> </a b:9> <t:99999999999999999999:R>", "```<@7>", "`<#1>` 🧪 <"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := offline()
		got := p.textOf(thread{1, 2, 3}, message{ID: 4, Content: text})
		if utf8.ValidString(text) && !utf8.ValidString(got) || !strings.Contains(text, "<") && got != strings.TrimSpace(text) {
			t.Errorf("%q became %q", text, got)
		}
		if code := "```" + strings.ReplaceAll(text, "`", "") + "```"; p.decode(1, code, nil) != code {
			t.Errorf("the code %q was changed", code)
		}
	})
}

func FuzzIDs(f *testing.F) {
	for _, seed := range []string{"discord:1/2/3", "discord:1/2", "discord:01/2", "discord:1/../3", "<@&7>", "ROLE:07", "18446744073709551616"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if got, err := parseThread(ids.Thread(id)); err == nil && string(got.ID()) != id {
			t.Errorf("the thread %q was read as %q", id, got.ID())
		}
		if got, err := parseMessage(ids.Message(id)); err == nil && string(got.ID()) != id {
			t.Errorf("the message %q was read as %q", id, got.ID())
		}
		if clean, kind, err := ParseID(id); err == nil {
			if again, kinds, _ := ParseID(clean); again != clean || kinds&kind != kind {
				t.Errorf("%q was cleaned to %q, and then to %q", id, clean, again)
			}
		}
	})
}

func FuzzFileRef(f *testing.F) {
	f.Add("discord:1/2 3 4 https://cdn.discordapp.com/attachments/1/3/a%20b.png?ex=1&hm=2&")
	f.Add("discord:1/2 3 4")
	f.Fuzz(func(t *testing.T, ref string) {
		if got, err := parseFileRef(ref); err == nil {
			if again, err := parseFileRef(got.String()); err != nil || again != got {
				t.Errorf("%q was read as %v, and then as %v, %v", ref, got, again, err)
			}
		}
	})
}

func FuzzInteraction(f *testing.F) {
	f.Add(`{"id":"5","channel_id":"2","message":{"id":"3"},"data":{"custom_id":"¶a","values":[]}}`)
	f.Add(`{"data":{"options":[{"name":"ask","options":[{"value":"<@8>"}]}],"resolved":{"users":{"8":{"id":"8"}},"members":{"8":null}}}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		var i interaction
		if json.Unmarshal([]byte(raw), &i) != nil {
			return
		}
		c := channel{ID: i.Channel, Guild: i.Guild}
		if _, err := parseThread(i.click(c).Thread); err != nil {
			t.Error(err)
		}
		if _, err := parseMessage(offline().commandOf(i, c).ID); err != nil {
			t.Error(err)
		}
	})
}
