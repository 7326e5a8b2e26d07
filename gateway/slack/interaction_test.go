package slack_test

import (
	"fmt"
	"strings"
	"testing"

	"chatbot/gateway"
	"chatbot/gateway/simtest"
	"chatbot/gateway/slack/slacksim"
	"chatbot/internal/ids"
)

var sizes = []gateway.Choice{{Label: "Small", Value: "s"}, {Label: "<!here> & large", Value: "l"}}

func manyChoices(label string) (choices []gateway.Choice) {
	for i := range gateway.MaxChoices {
		choices = append(choices, gateway.Choice{Label: label, Value: fmt.Sprintf("%075d", i)})
	}
	return choices
}

func TestAMenuShowsItsLabelAgainAfterAnEdit(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		thread := w.StartThread(w.ada, w.dev, "settings").Thread
		post := gateway.Post{Menus: []gateway.Menu{{Label: "Size: Small", Action: "size", Choices: sizes}}}
		menu := w.post(thread, post).Menus[0]
		equal(t, "choices", menu.Choices, []string{sizes[0].Label, sizes[1].Label})
		w.Pick(w.ada, menu, sizes[1].Label)
		equal(t, "clicks", settled(w, &w.clicks), []gateway.Click{{Origin: w.origin(w.dev), Thread: thread, Action: "size", Value: "l"}})
		equal(t, "after the pick", w.Posts(thread)[0].Menus[0].Label, sizes[1].Label)
		check(t, w.platform.Edit(t.Context(), menu.Post, post))
		equal(t, "after the edit", w.Posts(thread)[0].Menus[0].Label, "Size: Small")
		equal(t, "pings", w.Pings(), nil)
	})
}

func (w *world) formButton(in ids.Thread, form *gateway.Form) simtest.Button {
	w.t.Helper()
	w.mu.Lock()
	w.form = form
	w.mu.Unlock()
	return w.post(in, gateway.Post{Buttons: []gateway.Button{{Label: "Answer", Action: "ask", OpensForm: true}}}).Buttons[0]
}

func (w *world) awaitForm() []string {
	w.t.Helper()
	w.await("a form", func() bool { return w.Form(w.ada) != nil })
	return w.Form(w.ada)
}

func TestAFormComesBackToItsThread(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		form := &gateway.Form{Title: "Order", Action: "order", Fields: []gateway.Field{
			{Label: "Name", Hint: "In full", Required: true, Default: []string{"<@U1> &amp; @here"}},
			{Label: "Size", Choices: sizes, Default: []string{"l"}},
			{Label: "Spares", Choices: sizes, Many: true, Default: []string{"s", "gone"}},
			{Label: "Extras", Choices: sizes, Many: true},
			{Label: "Note"},
		}}
		w.replyWith("Thanks", nil)
		root := w.StartThread(w.ada, w.dev, "question")
		button := w.formButton(root.Thread, form)
		w.Click(w.ada, button)
		equal(t, "fields", w.awaitForm(), []string{"Name", "Size", "Spares", "Extras", "Note"})
		w.Submit(w.ada)
		equal(t, "reply", w.awaitPrivate(1), []slacksim.Ephemeral{{Text: "Thanks", ThreadTS: tsOf(root.ID)}})

		dm := w.DMChannel(w.ada)
		w.listen() // the click and the submission reach different replicas
		w.Click(w.ada, w.formButton(ids.Thread(dm), form))
		w.awaitForm()
		w.Submit(w.ada, []string{"a < b\nc"}, []string{}, []string{}, []string{"Small", sizes[1].Label}, []string{"form"})
		equal(t, "submissions", settled(w, &w.submissions), []gateway.Submission{
			{Origin: w.origin(w.dev), Thread: root.Thread, Action: "order", Values: [][]string{{"<@U1> &amp; @here"}, {"l"}, {"s"}, nil, nil}},
			{Origin: w.origin(dm), Thread: ids.Thread(dm), Action: "order", Values: [][]string{{"a < b\nc"}, nil, nil, {"s", "l"}, {"form"}}},
		})
		equal(t, "form clicks", heard(w, &w.formClicks)[0], gateway.Click{Origin: w.origin(w.dev), Thread: root.Thread, Action: "ask"})
		equal(t, "plain clicks", heard(w, &w.clicks), nil)
	})
}

func TestTheFullestFormFits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	thread := w.StartThread(w.ada, w.dev, "question").Thread
	for _, text := range []string{strings.Repeat("🧪<@\xff", 700), " "} {
		field := gateway.Field{Label: text, Hint: text, Default: []string{text}}
		menu := field
		menu.Choices = manyChoices(text)
		w.Click(w.ada, w.formButton(thread, &gateway.Form{Title: text, Action: "a", Fields: []gateway.Field{field, menu, menu, menu, menu}}))
		equal(t, "fields", len(w.awaitForm()), gateway.MaxFields)
		w.Submit(w.ada)
		w.settle()
	}
}

func TestAFormThatDoesNotOpenIsExplained(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slacksim.Options{}).listen()
	thread := w.StartThread(w.ada, w.dev, "question").Thread
	w.replyWith("Not yours to answer", nil)
	w.Click(w.ada, w.formButton(thread, nil))
	equal(t, "refusal", w.awaitPrivate(1)[0].Text, "Not yours to answer")

	w.Fail(slacksim.Fault{Match: on("views.open"), Error: "expired_trigger_id"})
	w.Click(w.ada, w.formButton(thread, &gateway.Form{Fields: []gateway.Field{{Label: "Name"}}}))
	equal(t, "told to try again", strings.Contains(w.awaitPrivate(2)[1].Text, "try again"), true)
	equal(t, "form", w.Form(w.ada), nil)
}

func TestOpenInADMMakesAThreadInsideIt(t *testing.T) {
	inBothSlacks(t, func(t *testing.T, w *world) {
		dm := w.DMChannel(w.ada)
		thread, root, err := w.platform.Open(t.Context(), dm, "title", gateway.Post{Body: "root"})
		check(t, err)
		equal(t, "thread", thread, ids.Thread(root))
		w.post(thread, gateway.Post{Body: "answer"})
		equal(t, "posts inside and at the top", []int{len(w.Posts(thread)), len(w.Posts(ids.Thread(dm)))}, []int{2, 1})
		w.Reply(w.ada, thread, "more")
		equal(t, "a reply's thread", settled(w, &w.messages)[0].Thread, thread)
	})
}
