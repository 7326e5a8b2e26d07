package slacksim_test

import (
	"strings"
	"testing"

	"chatbot/gateway/slack/slacksim"
)

func TestFormsAreChecked(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	k := c.dial()
	text := func(s string) args { return args{"type": "plain_text", "text": s} }
	small := args{"text": text("Small"), "value": "s"}
	open := func(trigger, title string, element args) string {
		return c.call("views.open", args{"trigger_id": trigger, "view": args{
			"type": "modal", "title": text(title), "submit": text("Go"),
			"blocks": []args{{"type": "input", "block_id": "0", "label": text("Size"), "element": element}},
		}}).Error
	}
	c.Slash(c.ada, c.dev, "")
	trigger := k.ack(k.next()).Payload.TriggerID
	for why, element := range map[string]args{
		"options: size 0":        {"type": "static_select"},
		`value "s" twice`:        {"type": "static_select", "options": []args{small, small}},
		"option value: size 76":  {"type": "static_select", "options": []args{{"text": text("a"), "value": strings.Repeat("v", 76)}}},
		"not one of the options": {"type": "static_select", "options": []args{small}, "initial_option": args{"text": text("S"), "value": "s"}},
		"no plain_text_input":    {"type": "plain_text_input", "options": []args{small}},
		`"button" is not`:        {"type": "button", "text": text("a")},
	} {
		equal(t, why, open(trigger, "Order", element), "invalid_arguments")
		c.awaitViolation(why)
	}
	good := args{"type": "static_select", "options": []args{small}}
	equal(t, "errors",
		[]string{open("made up", "Order", good), open(trigger, strings.Repeat("t", 25), good), open(trigger, "Order", good), open(trigger, "Order", good)},
		[]string{"invalid_trigger_id", "invalid_arguments", "", "exchanged_trigger_id"})
	equal(t, "form", c.Form(c.ada), []string{"Size"})
}

func TestASecondHostNoticesTheToken(t *testing.T) {
	t.Parallel()
	c := newClient(t, slacksim.Options{})
	c.send("https://files.example.test/a", "another", nil)
	c.send("https://files.example.test/a", slacksim.BotToken, nil)
	equal(t, "visits", c.Visits(), []slacksim.Visit{{Host: "files.example.test"}, {Host: "files.example.test", SawToken: true}})
	c.awaitViolation("the bot token went to files.example.test")
}
