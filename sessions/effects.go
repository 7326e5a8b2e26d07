package sessions

import (
	"cmp"
	"encoding/json"
	"time"

	"chatbot/internal/ids"
)

// redeliveryWindow outlasts the latest retry that any platform makes.
const redeliveryWindow = 25 * time.Hour

// effects is what transitions ask to have written together with the record.
type effects struct {
	absent    []string
	marks     []Value
	kept      []Value // for as long as the transcript
	links     []ids.Message
	joined    []ids.User
	exchanges []Exchange
	events    []Event
	counts    []Count
	erase     bool
	wake      bool
}

// Once makes the write fail with ErrDuplicate if another used this key within the
// window. A window of 0 outlasts any redelivery.
func (t *Thread) Once(key string, window time.Duration) {
	key = onceKey(key)
	t.with.absent = append(t.with.absent, key)
	t.with.marks = append(t.with.marks, Value{Key: key, Data: "1", TTL: cmp.Or(window, redeliveryWindow)})
}

// Take links a message to the thread, and makes the write fail with ErrDuplicate
// if it has been taken before.
func (t *Thread) Take(id ids.Message) {
	t.with.absent = append(t.with.absent, messageKey(id))
	t.Link(id)
}

// Link lets [Store.ThreadOf] find the thread from one of its messages.
func (t *Thread) Link(id ids.Message) {
	t.with.links = append(t.with.links, id)
}

// write turns the effects into a backend's terms.
func (e effects) write(thread ids.Thread, keep Retention) Write {
	w := Write{Absent: e.absent, Values: e.marks, Counts: e.counts}
	for _, value := range e.kept {
		value.TTL = keep.Transcript
		w.Values = append(w.Values, value)
	}
	for _, id := range e.links {
		w.Values = append(w.Values, Value{Key: messageKey(id), Data: string(thread), TTL: max(keep.Transcript, redeliveryWindow)})
	}
	for _, user := range e.joined {
		w.Entries = append(w.Entries, Entry{Log: threadsLog(user), Data: encode(thread), Keep: keep.Transcript, Max: maxListed})
	}
	for _, exchange := range e.exchanges {
		w.Entries = append(w.Entries, Entry{Log: transcriptLog(thread), Data: encode(exchange), Keep: keep.Transcript, Max: maxExchanges})
	}
	for _, event := range e.events {
		w.Entries = append(w.Entries, event.entries(keep)...)
	}
	if e.erase {
		w.EraseLogs = []string{transcriptLog(thread), contentLog(thread)}
	}
	return w
}

// encode is for this package's own types, none of which can fail to encode.
func encode[T any](v T) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
