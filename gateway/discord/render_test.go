package discord

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"chatbot/gateway"
)

func TestAFullPageLeavesRoomForWhatMatters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"*", "`", "🧪", "word ", "\n", "<@1>", "https://a.test/x ", `\`, "-# "}
	text := func(start string) string {
		var b strings.Builder
		for range random.IntN(1 << random.IntN(10)) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return start + " " + b.String()
	}
	for range 300 {
		post := gateway.Post{Heading: text("HEAD"), Body: strings.Repeat("🧪", dialect.PageSize-random.IntN(2)*random.IntN(dialect.PageSize))}
		for range random.IntN(12) {
			post.Notes = append(post.Notes, text("note"))
		}
		post.Notes = append(post.Notes, text("LAST"))
		for i := range random.IntN(3) * 60 {
			post.Ping = append(post.Ping, userID(snowflake(1<<62+i)))
		}
		out := render(post)
		if n := utf8.RuneCountInString(out.Content); n > maxContent || len(out.Mentions.Users) > 100 {
			t.Fatalf("%d code points and %d pings", n, len(out.Mentions.Users))
		}
		if !strings.Contains(out.Content, "-# **HEAD") || !strings.Contains(out.Content, "\n-# LAST") || len(post.Ping) > 0 && len(out.Mentions.Users) < 5 {
			t.Fatalf("the heading, the last note or the pings are missing:\n%s", out.Content)
		}
		same(t, "body", strings.TrimSpace(bodyOf(out.Content)), post.Body)
	}
}

func TestNotesStayQuietAfterAnyBlock(t *testing.T) {
	eitherWay(t, func(t *testing.T, w *world) {
		p, thread := w.platform(), w.question()
		for i, body := range []string{"```go\n-# code\n```", "> quote", "1. item\n  - nested", ""} {
			w.post(p, thread, gateway.Post{Body: body, Notes: []string{"note"}})
			got := w.Posts(thread)[i]
			same(t, "body and notes", append(got.Notes, got.Body), []string{"note", body})
		}
	})
}

func TestAllButtonsFit(t *testing.T) {
	w := newWorld(t, fast)
	var post gateway.Post
	for i := range gateway.MaxButtons {
		post.Buttons = append(post.Buttons, gateway.Button{Label: "b", Action: gateway.Action(strings.Repeat("a", 100-i)), Style: gateway.Style(i % 3)})
	}
	thread := w.question()
	w.post(w.platform(), thread, post)
	same(t, "buttons", len(w.Posts(thread)[0].Buttons), gateway.MaxButtons)
}
