package discord

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

var (
	colours = []gateway.Choice{{Label: "Red", Value: "r"}, {Label: "Green", Value: "g"}, {Label: "Blue", Value: "b"}}
	// longest is as long as an action may be.
	longest = gateway.Action(strings.Repeat("a", 90))
)

func (w *world) annInGeneral() gateway.Origin {
	return gateway.Origin{From: gateway.Person{ID: w.ann, Name: "Ann"}, Channel: w.general}
}

// formButton posts a button that opens the form.
func (w *world) formButton(p gateway.Poster, in ids.Thread, form *gateway.Form) simtest.Button {
	w.t.Helper()
	w.core.locked(func() { w.core.form = form })
	w.post(p, in, gateway.Post{Buttons: []gateway.Button{{Label: "Answer", Action: longest, OpensForm: true}}})
	return w.Posts(in)[0].Buttons[0]
}

func (w *world) awaitForm() { w.await("a form", func() bool { return w.Form(w.ann) != nil }) }

func TestMenus(t *testing.T) {
	w := newWorld(t, fast)
	p, thread := w.start(), w.question()
	full := gateway.Menu{Label: strings.Repeat("🧪", 200), Action: longest}
	for i := range gateway.MaxChoices {
		full.Choices = append(full.Choices, gateway.Choice{Label: strings.Repeat("🧪", 9*i), Value: fmt.Sprintf("%075d", i)})
	}
	id := w.post(p, thread, gateway.Post{
		Menus:   []gateway.Menu{{Label: "Colour:\nnone", Action: "colour", Choices: colours}, full},
		Buttons: []gateway.Button{{Label: "Done", Action: "done"}},
	})
	post := w.Posts(thread)[0]
	menu := post.Menus[0]
	same(t, "menu", menu, simtest.Menu{Post: id, Label: "Colour: none", Choices: []string{"Red", "Green", "Blue"}, Wire: menu.Wire})
	same(t, "choices and buttons", []int{len(post.Menus[1].Choices), len(post.Buttons)}, []int{gateway.MaxChoices, 1})

	w.check(p.Edit(t.Context(), id, gateway.Post{Body: "closed"}))
	same(t, "menus after an edit", w.Posts(thread)[0].Menus, nil)
	w.Pick(w.ann, menu, "Green")
	same(t, "pick", heard[gateway.Click](w, 1), []gateway.Click{{Origin: w.annInGeneral(), Thread: thread, Action: "colour", Value: "g"}})
}

func TestOneOfThreeReplicasTakesAForm(t *testing.T) {
	w := newWorld(t, fast)
	replicas, thread := []replica{w.start(), w.start(), w.start()}, w.question()
	long := strings.Repeat("🧪", 5000)
	w.Click(w.ann, w.formButton(replicas[0], thread, &gateway.Form{Title: long, Action: "filled", Fields: []gateway.Field{
		{Label: "Name", Hint: long, Required: true},
		{Label: long, Hint: long, Default: []string{long}},
		{Label: "One", Required: true, Choices: colours, Default: []string{"b", "r"}},
		{Label: "Many", Choices: colours, Many: true},
		{Choices: colours},
	}}))
	w.awaitForm()
	same(t, "fields", w.Form(w.ann), []string{"Name", strings.Repeat("🧪", 22) + "…", "One", "Many", "…"})
	same(t, "click", heard[formClick](w, 3)[0], formClick{Origin: w.annInGeneral(), Thread: thread, Action: longest})

	w.core.always("thanks", nil)
	w.Submit(w.ann, []string{"<@1>\n*x*"}, []string{}, nil, []string{"Red", "Blue"})
	w.awaitPrivate(w.ann, "thanks")
	w.await("every replica's callbacks", func() bool { return w.count("callback") == 6 })
	for _, p := range replicas {
		w.check(p.stop())
	}
	same(t, "submissions", heard[gateway.Submission](w, 1), []gateway.Submission{{
		Origin: w.annInGeneral(), Thread: thread, Action: "filled", Values: [][]string{{"<@1>\n*x*"}, nil, {"b"}, {"r", "b"}, nil},
	}})
	same(t, "plain clicks", heard[gateway.Click](w, 0), nil)
}

func TestAFormOpensWhileItsThreadIsBusy(t *testing.T) {
	w := newWorld(t, fast)
	p := w.start()
	w.core.on(func(ctx context.Context, e any) (gateway.Reply, error) {
		if _, ok := e.(gateway.Message); ok {
			<-ctx.Done()
		}
		return "", nil
	})
	w.Fail("callback", 1, discordsim.Fault{Status: 502})
	w.Click(w.ann, w.formButton(p, w.DM(w.ann, "slow").Thread, &gateway.Form{Action: "f", Fields: []gateway.Field{{Label: "Why?"}}}))
	w.awaitForm()
}

func TestAFormButtonThatGetsNoForm(t *testing.T) {
	w := newWorld(t, fast)
	button := w.formButton(w.start(), w.question(), nil)
	w.Click(w.ann, button)
	w.awaitAnswered()
	w.core.always("not yours", nil)
	w.Click(w.ann, button)
	w.awaitPrivate(w.ann, "not yours")
	w.core.on(func(ctx context.Context, _ any) (gateway.Reply, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	w.Click(w.ann, button)
	w.awaitPrivate(w.ann, "not yours", tryAgain)
	same(t, "form", w.Form(w.ann), nil)
}
