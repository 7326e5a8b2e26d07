package storetest

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

// format1 is a store as format 1 wrote it, which every later release must read.
//
//go:embed format1.json
var format1 []byte

// dumped is an item in a form that fits any backend. It has no expiry.
type dumped struct {
	Kind    sessions.ItemKind `json:"kind"`
	Name    string            `json:"name"`
	Working bool              `json:"working,omitempty"`
	Record  json.RawMessage   `json:"record,omitempty"`
	Value   string            `json:"value,omitempty"`
	Entries []json.RawMessage `json:"entries,omitempty"`
}

func fixture() (items []dumped) {
	check(json.Unmarshal(format1, &items))
	return items
}

// usageDay is the part of a count's key that says which day it is for.
var usageDay = regexp.MustCompile(`^usage/[\d-]+/`)

// LoadFormat1 writes the fixture to an empty backend, as if it had been made today.
func LoadFormat1(t *testing.T, b sessions.Backend) {
	for _, item := range fixture() {
		var w sessions.Write
		if item.Record != nil {
			next := sessions.Record{Version: sessions.NewID(), Data: item.Record}
			w.Swap = &sessions.Swap{Thread: ids.Thread(item.Name), Next: next, Working: item.Working, TTL: time.Hour}
		}
		if item.Value != "" {
			key := usageDay.ReplaceAllString(item.Name, "usage/"+time.Now().UTC().Format(time.DateOnly)+"/")
			w.Values = []sessions.Value{{Key: key, Data: item.Value, TTL: time.Hour}}
		}
		for _, data := range item.Entries {
			w.Entries = append(w.Entries, entry(item.Name, string(data)))
		}
		check(b.Write(t.Context(), w))
	}
}

// CheckFormat1 checks that a store reads all that [LoadFormat1] wrote, and drops no field of it.
// It changes some of it, and so works once.
func CheckFormat1(t *testing.T, b sessions.Backend) {
	ctx := t.Context()
	s := must(sessions.Open(ctx, b, keep))
	for _, item := range fixture() {
		switch item.Kind {
		case sessions.RecordItem:
			id := ids.Thread(item.Name)
			th := must(s.Get(ctx, id))
			holds(t, item.Name, th, item.Record)
			equal(t, item.Name+" has work", th.HasWork(), item.Working)
			equal(t, item.Name+" is marked", slices.Contains(must(s.Working(ctx)), id), item.Working)
			equal(t, item.Name+" is listed", slices.Contains(must(s.Threads(ctx)), id), true)
		case sessions.ValueItem:
			equal(t, item.Name, readValue(ctx, s, item.Name), item.Value)
		case sessions.LogItem:
			checkLog(t, s, item)
		}
	}
	equal(t, "proposals before the deadlines are read", len(must(s.Get(ctx, thread)).OpenProposals()), 1)
	check((&sessions.Expirer{Store: s}).Sweep(ctx))
	equal(t, "proposals afterwards", len(must(s.Get(ctx, thread)).OpenProposals()), 0)
}

// readValue infers a value from the behaviour that depends on it.
func readValue(ctx context.Context, s *sessions.Store, key string) string {
	kind, name, _ := strings.Cut(key, "/")
	path := strings.Split(name, "/")
	switch kind {
	case "format":
		return "1" // or the store would not have opened
	case "message":
		if thread := must(s.ThreadOf(ctx, ids.Message(name))); thread != "" || must(s.Dismiss(ctx, ids.Message(name))) {
			return string(thread)
		}
		return "-"
	case "once":
		if !must(s.First(ctx, name, 0)) {
			return "1"
		}
	case "note":
		return must(s.Recall(ctx, name))
	case "replica":
		if _, err := must(s.Lease(ctx, "other")).Claim(ctx, thread, 0); errors.Is(err, sessions.ErrNoClaim) {
			return "alive"
		}
	case "slot":
		waiting, giveUp := context.WithCancel(ctx)
		defer giveUp()
		release, err := s.Slot(waiting, ids.User(path[0]), 1, giveUp)
		if errors.Is(err, context.Canceled) {
			return slotHolder
		}
		check(err)
		release()
	case "usage":
		use := must(s.Usage(ctx, sessions.Account(path[1]+"/"+path[2])))
		return strconv.FormatInt(map[string]int64{"turns": use.Turns, "cost": int64(use.Cost)}[path[3]], 10)
	case "file":
		owner := must(must(s.Lease(ctx, "other")).Claim(ctx, ids.Thread(path[0]), 0))
		th, _ := owner.Watch()
		return string(must(owner.WithFile(ctx, *th.Delivery(sessions.DeliveryID(must(strconv.Atoi(path[1])))))).Notice.File)
	case "preview":
		return must(s.Preview(ctx, ids.Thread(path[0]), sessions.ApprovalID(path[1])))
	case "patch":
		return string(must(s.Patch(ctx, &sessions.Thread{ID: ids.Thread(path[0])}, sessions.ApprovalID(path[1]))))
	case "checkpoint":
		saved := must(s.Checkpoint(ctx, ids.Thread(path[0]), path[1]))
		return string(map[string][]byte{"changes": saved.Changes, "session": saved.Session}[path[2]])
	}
	return "not read"
}

// slotHolder stands for the random name of whoever has a slot.
const slotHolder = "someone"

func checkLog(t *testing.T, s *sessions.Store, log dumped) {
	ctx := t.Context()
	switch kind, name, _ := strings.Cut(log.Name, "/"); kind {
	case "audit":
		holds(t, log.Name, collect(s.Events(ctx, sessions.Filter{})), log.Entries)
	case "content":
		var contents []map[string]string
		for _, e := range collect(s.Events(ctx, sessions.Filter{})) {
			if e.Thread == ids.Thread(name) && e.Content != "" {
				contents = append(contents, map[string]string{"event": e.ID, "text": e.Content})
			}
		}
		holds(t, log.Name, contents, log.Entries)
	case "transcript":
		slices.Reverse(log.Entries)
		holds(t, log.Name, collect(s.Transcript(ctx, ids.Thread(name))), log.Entries)
	case "threads":
		slices.Reverse(log.Entries)
		holds(t, log.Name, collect(s.ThreadsOf(ctx, ids.User(name))), log.Entries)
	case "deadlines": // reading it changes a thread, so that comes last
	default:
		t.Errorf("nothing reads the log %s", log.Name)
	}
}

func collect[T any](seq iter.Seq2[T, error]) (all []T) {
	for item, err := range seq {
		all = append(all, must(item, err))
	}
	return all
}

// holds checks that what was read would be stored with every field that it had.
// It may have more.
func holds(t *testing.T, what string, read, stored any) {
	t.Helper()
	var got, want any
	check(json.Unmarshal(must(json.Marshal(read)), &got))
	check(json.Unmarshal(must(json.Marshal(stored)), &want))
	dropAdded(got, want)
	equal(t, what, got, want)
}

func dropAdded(got, want any) {
	switch got := got.(type) {
	case map[string]any:
		want, _ := want.(map[string]any)
		for name := range got {
			if _, known := want[name]; !known {
				delete(got, name)
			}
			dropAdded(got[name], want[name])
		}
	case []any:
		want, _ := want.([]any)
		for i := range min(len(got), len(want)) {
			dropAdded(got[i], want[i])
		}
	}
}

func testFormat1(t *testing.T, b sessions.Backend) {
	LoadFormat1(t, b)
	CheckFormat1(t, b)
}
