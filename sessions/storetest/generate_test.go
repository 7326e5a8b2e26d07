package storetest

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"chatbot/internal/ids"
	"chatbot/sessions"
	"chatbot/sessions/boltstore"
)

var generate = flag.Bool("generate", false, "write format1.json anew, which is wrong once format 1 has been released")

// TestGenerateFormat1 refuses to write a fixture that leaves a stored field unused.
func TestGenerateFormat1(t *testing.T) {
	if !*generate {
		t.Skip("needs -generate")
	}
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		b := must(boltstore.Open(filepath.Join(t.TempDir(), "store.db")))
		defer b.Close()
		a := author{t, must(sessions.Open(ctx, b, keep))}
		a.busyThread()
		a.waitingThread()
		a.forgottenThread()
		must(a.Dismiss(ctx, "x:help"))
		check(a.Remember(ctx, "x/mark", "12345", time.Hour))
		check(a.Audit(ctx, sessions.Event{Kind: sessions.EventRefusal, User: "x:eve", Detail: "not listed"}))
		defer must(a.Slot(ctx, ada.ID, 1, func() {}))()

		used := fields{}
		used.note(reflect.ValueOf(collect(a.Events(ctx, sessions.Filter{}))))
		for _, id := range must(a.Threads(ctx)) {
			used.note(reflect.ValueOf(must(a.Get(ctx, id))))
			used.note(reflect.ValueOf(collect(a.Transcript(ctx, id))))
		}
		maps.DeleteFunc(used, func(_ string, set bool) bool { return set })
		if len(used) > 0 {
			t.Fatal("set these in the threads below: ", slices.Sorted(maps.Keys(used)))
		}
		check(os.WriteFile("format1.json", append(must(json.MarshalIndent(dump(t, b), "", " ")), '\n'), 0o644))
	})
}

func dump(t *testing.T, b sessions.Source) (all []dumped) {
	for _, item := range must(b.Items(t.Context())) {
		d := dumped{Kind: item.Kind, Name: item.Name, Working: item.Expires.IsZero()}
		switch item.Kind {
		case sessions.RecordItem:
			d.Record = must(b.Load(t.Context(), ids.Thread(item.Name))).Data
		case sessions.ValueItem:
			if d.Value = must(b.Get(t.Context(), item.Name)); strings.HasPrefix(item.Name, "slot/") {
				d.Value = slotHolder
			}
		case sessions.LogItem:
			for _, data := range readAll(t, b, sessions.Range{Log: item.Name}) {
				d.Entries = append(d.Entries, json.RawMessage(data))
			}
		}
		all = append(all, d)
	}
	return all
}

// fields says, of each stored field that has been met, whether it was ever set.
type fields map[string]bool

func (f fields) note(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		f.note(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			f.note(v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if name := v.Type().Name() + "." + field.Name; field.IsExported() && field.Tag.Get("json") != "-" {
				f[name] = f[name] || !value.IsZero()
				f.note(value)
			}
		}
	default:
	}
}

type author struct {
	t *testing.T
	*sessions.Store
}

var (
	bot     = sessions.Person{ID: "x:bot", Name: "CI", Bot: true}
	bob     = sessions.Person{ID: "x:bob", Name: "Bob"}
	model   = sessions.Setting{ID: "model", Name: "Model", Current: "small", Choices: []sessions.Choice{{Label: "Small", Value: "small"}}}
	always  = sessions.Option{ID: "always", Name: "Always allow", Allows: true, Reach: sessions.ReachThread}
	session = sessions.Session{ID: "s1", Agent: "anvil", Since: 1, Refill: true, Told: 1, Spent: 1500, Used: 900, Size: 200_000}
	result  = sessions.Result{
		Outcome: sessions.CutShort, Reason: "Out of tokens.", Text: "Three <pelicans> & a heron 🐦", Remarks: []string{"A new session."},
		Tools: []sessions.Tool{{Title: "grep", Status: sessions.ToolCompleted}}, Repo: "demo", Commit: "abc1234", ReadOnly: true, Cost: 1500, Currency: "USD",
	}
)

// then makes one write, a second after the last.
func (a author) then(id ids.Thread, change func(*sessions.Thread)) {
	time.Sleep(time.Second)
	check(a.Update(a.t.Context(), id, func(th *sessions.Thread) error {
		th.Channel = "x:general"
		change(th)
		return nil
	}))
}

func put(th *sessions.Thread, q sessions.Question) {
	q.Message, q.Sent = "x:"+ids.Message(q.ID), th.Updated
	th.Take(q.Message)
	check(th.Ask(q))
}

// busyThread has an answer that is half posted, and a turn that is being stopped.
func (a author) busyThread() {
	a.then(thread, func(th *sessions.Thread) {
		th.ChooseRepo("demo")
		th.Title, th.Named, th.Verbose, th.Secluded = "Pelicans", true, true, true
		th.Settings = sessions.Settings{Options: map[string]string{"model": "small"}, Mode: "ask", ModeByAdmin: true, ByAdmin: []string{"model"}}
		put(th, sessions.Question{
			ID: "q1", Asker: ada, Text: "How many?", Attachments: []sessions.Attachment{{Name: "a.png", MIME: "image/png", Size: 9, Ref: "F1"}},
		})
		th.Charge(sessions.UserAccount(ada.ID), sessions.Usage{Turns: 1, Cost: 1500}, 0)
		th.Charge(sessions.ChannelAccount(th.Channel), sessions.Usage{Turns: 2, Cost: 3000}, 0)
	})
	must(claim(a.t, a.Store, "r1"))
	a.then(thread, func(th *sessions.Thread) {
		th.Prompt(session, []sessions.Quote{{ID: "x:earlier", From: bob, Text: "I saw three."}})
		th.Delivered(th.LastDelivery, 1)
		th.Record(th.LastDelivery, sessions.Posted{
			Posts: []sessions.Post{{ID: "x:post", Digest: "d1"}, {ID: "x:post2", Digest: "d2"}}, Made: 2,
			Unsure: true, Filing: true, Filed: true, Stalled: true, NoFile: true, NoPages: true,
		})
		th.Finish(result, result.Text)
		put(th, sessions.Question{ID: "q2", Asker: ada, Text: "/compact", Command: true, RetryOf: "q1", Task: sessions.Task{Name: "review", Prompt: "Review this.", Base: "abc1234"}})
		th.Start()
	})
	restarted := must(claim(a.t, a.Store, "r1"))
	check(restarted.NoteDeadline(a.t.Context(), &sessions.Proposal{Expires: time.Now().Add(time.Hour)}))
	a.then(thread, func(th *sessions.Thread) {
		th.Prompt(session, nil)
		th.Draft(th.LastDelivery, "So far")
		th.Record(th.LastDelivery, sessions.Posted{Apart: true, Cuts: []int{3}, Starting: th.Updated, Posts: []sessions.Post{{ID: "x:stream", Live: true}}})
		th.Open(sessions.Approval{
			ID: "a1", Asker: ada, Title: "Run it", Preview: "`ls`", Options: []sessions.Option{always},
			Ping: []ids.User{bob.ID}, PingGroups: []ids.Group{"x:admins"}, Wait: time.Minute,
		})
		check(th.Settle(sessions.Verdict{Approval: "a1", State: sessions.Decided, Option: always, By: &bob}))
		th.Open(sessions.Approval{ID: "a2", Asker: ada, Form: &sessions.Form{Fields: []byte(`[{"name":"model"}]`), Parts: 1, Menu: &model}})
		check(th.Fill("a2", 0, map[string][]string{"model": {"small"}}, ada))
		th.Stop(bob, sessions.Aim{})
		put(th, sessions.Question{ID: "q3", Asker: bot, Text: "The build failed."})
		th.ShowPanel(&sessions.Panel{Settings: []sessions.Setting{model}})
		th.Discard(sessions.Post{ID: "x:replaced"})
		th.SaveChanges("demo", "abc1234", []byte("the changes"))
		th.SaveSession("demo", []byte("the session's files"))
		files := th.FilesOf("demo")
		files.Epoch, files.Due, files.Changed, files.Loose, files.StateDir = "e1", true, true, true, "/var/lib/chatbot"
		files.Place = "spare/1"

		proposal := sessions.Proposal{
			ID: "p1", Kind: sessions.NewCommit, Asker: ada, Target: "github.com/example/demo", Number: 7, Title: "Count", Body: "Counts them.", Preview: "`+3`",
			Push: &sessions.Push{Branch: "chatbot/count", Into: "main", Base: "abc1234", Last: "bcd2345", Commit: "cde3456"},
			Made: th.Updated, Expires: th.Updated.Add(time.Hour), By: &bob, Tried: true, Failures: 1,
			Ping: []ids.User{bob.ID}, PingGroups: []ids.Group{"x:admins"},
		}
		th.Propose(proposal, []byte("an earlier patch"))
		must(th.Choose("p1", sessions.Accepted, bob))
		th.Publish(proposal, 7, "https://github.com/example/demo/pull/7")
		proposal.ID = "p2"
		th.Propose(proposal, []byte("the patch"))
	})
}

// waitingThread has no repo yet, and so all of its jobs wait.
func (a author) waitingThread() {
	a.then("x:waiting", func(th *sessions.Thread) {
		th.Direct = true
		th.ArriveLate()
		put(th, sessions.Question{ID: "q4", Asker: ada, Text: "And here?"})
		th.Notify(sessions.Notice{Line: "The diff", Text: "One file.", FileName: "a.diff", File: []byte("+pelican")})
		th.OfferRepos([]string{"demo", "other"})
		th.Overhear(sessions.Quote{ID: "x:aside", From: bob, Text: "Pick demo."})
		set, fork := sessions.NewChore(sessions.ChoreSettings, ada), sessions.NewChore(sessions.ChoreFork, ada)
		set.Option, fork.From, fork.Through = "model", thread, 1
		check(th.Request(set))
		check(th.Request(fork))
	})
}

// forgottenThread is idle.
func (a author) forgottenThread() {
	a.then("x:forgotten", func(th *sessions.Thread) {
		forget := sessions.NewChore(sessions.ChoreForget, ada)
		check(th.Request(forget))
		th.Done(forget.ID)
	})
}
