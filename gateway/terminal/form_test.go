package terminal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"chatbot/gateway"
)

func menu(label string, action gateway.Action, choices ...string) gateway.Menu {
	m := gateway.Menu{Label: label, Action: action}
	for _, name := range choices {
		m.Choices = append(m.Choices, gateway.Choice{Label: name, Value: "#" + name})
	}
	return m
}

func panel(model string, revision int) gateway.Post {
	return gateway.Post{Heading: "Settings", Menus: []gateway.Menu{
		menu("Model: "+model, gateway.Action(fmt.Sprint("set:model:", revision)), "default", "big"),
		menu("Mode: ask", gateway.Action(fmt.Sprint("set:mode:", revision)), "default", "ask"),
	}}
}

func question(parts int) gateway.Post {
	p := gateway.Post{Heading: "A question"}
	for i := range parts {
		p.Buttons = append(p.Buttons, gateway.Button{Label: "Answer", Action: gateway.Action(fmt.Sprint("form:q:", i)), OpensForm: true, Need: gateway.Awaited})
	}
	p.Buttons = append(p.Buttons, gateway.Button{Label: "Decline", Action: "decide:q:0", Need: gateway.Awaited})
	return p
}

func TestAPanelTakesOnlyPicks(t *testing.T) {
	c, out := script(t, "/pick 1\ngo\n2\n/pick default\n/pick 9\n/pick 4\n/PICK Big\n")
	c.expect("message go")
	id := c.create(panel("default", 0))
	c.busy.Store(false)
	c.expect("message 2")
	for range keptPosts + 1 {
		c.create(gateway.Post{})
	}
	c.edit(id, panel("big", 1))
	c.busy.Store(false)
	c.expect("click set:mode:1 #ask")
	c.expect("click set:model:1 #big")
	c.left()
	want := "› /pick 1\n\n┃ There is no menu to pick from. /settings shows them.\n\n› go\n\n" +
		"┃ Settings\n┃ Model: default\n  1) default  2) big\n┃ Mode: ask\n  3) default  4) ask\n┃ To change one, type /pick and a number or a name.\n\n" +
		"› 2\n\n┃ Model: big\n\n› /pick default\n\n┃ Choose a number from 1 to 4.\n\n› /pick 9\n\n┃ Choose a number from 1 to 4.\n\n› /pick 4\n\n› /PICK Big\n"
	if diff := cmp.Diff(want, strings.ReplaceAll(out.String(), "\u00a0", " ")); diff != "" {
		t.Error(diff)
	}
}

func TestACardWithAMenuIsAnsweredLikeAnyOther(t *testing.T) {
	for text, want := range map[string]string{"2": "form:q:0 #80", "80": "form:q:0 #80", "none": "form:q:0 #None", "3": "decide:q:0"} {
		c, out := script(t, "go\n"+text+"\n")
		c.expect("message go")
		card := question(0)
		card.Menus = []gateway.Menu{menu("Port", "form:q:0", "None", "80")}
		c.create(card)
		c.expect("click " + want)
		c.busy.Store(false)
		if c.left(); !strings.Contains(out.String(), "┃ Port\n┃ 1) None\n┃ 2) 80\n┃ 3) Decline\n") {
			t.Errorf("it printed:\n%s", out)
		}
	}
}

func TestAScriptFillsInAForm(t *testing.T) {
	c, out := script(t, "go\n1\n\nexit\n1, 2\n\nblue, 1,3\n"+"2\nbad\n-\n\n"+"2\n/stop\nRed\n2\n")
	c.expect("message go")
	c.create(question(2))
	c.expect("submit form:q:0 [[exit] [g] [b r]]")
	c.expect("submit form:q:1 [[bad] [] []]")
	c.expect("submit form:q:1 [[/stop] [r] [g]]")
	c.busy.Store(false)
	c.left()
	want := "› 1\n┃ The agent asks\n┃ Name\n┃ Of the branch.\n› \n┃ This one needs an answer.\n› exit\n" +
		"┃ Main colour\n┃ 1) Red\n┃ 2) Green\n┃ 3) Blue\n┃ Enter keeps “Green” · - leaves it empty\n› 1, 2\n┃ Choose a number from 1 to 3.\n"
	if !strings.Contains(out.String(), want) || !strings.Contains(out.String(), "That is no name.") {
		t.Errorf("it printed:\n%s", out)
	}
}

func TestInputThatEndsInAFormStopsTheTurn(t *testing.T) {
	c, _ := script(t, "go\nanswer\nmain\n")
	c.expect("message go")
	c.create(question(1))
	c.expect("command stop")
	c.busy.Store(false)
	c.left()
}

func TestCtrlCLeavesTheFormAndNotTheTurn(t *testing.T) {
	c := onTerminal(t, "xterm", "")
	c.ask("go")
	c.create(growing(""))
	c.create(question(1))
	c.shows("Type a number")
	c.press("1\r")
	c.shows("Of the branch.\n┃ Ctrl-C leaves the form")
	c.press("half" + ctrlC)
	c.shows("sent.\n┃ Type a number")
	c.press("1\rmain\r\r\r")
	c.expect("submit form:q:0 [[main] [g] []]")
	c.cancel()
	c.left()
}

func TestAnUploadThatIsNotTextIsSaved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	c, out := script(t, "")
	c.left()
	const image = "\x89PNG\r\n\x1a\n"
	c.upload("../*.x/graph.png", image)
	saved, _ := filepath.Glob(dir + "/chatbot-*.png")
	if len(saved) != 1 || out.String() != "┃ 📎 ../*.x/graph.png\n┃ It is saved as "+saved[0]+"\n" {
		t.Fatalf("it saved %q and printed %q", saved, out)
	}
	if content, err := os.ReadFile(saved[0]); string(content) != image {
		t.Errorf("it saved %q, %v", content, err)
	}
}
