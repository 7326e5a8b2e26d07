package boltstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"

	"go.etcd.io/bbolt"

	"chatbot/internal/ids"
	"chatbot/sessions"
)

// The file's buckets. Times are milliseconds, and all numbers are 8 bytes, big-endian.
var (
	itemsBucket   = []byte("items")   // kind, name → expiry, data
	expiryBucket  = []byte("expiry")  // expiry, kind, name → nothing
	workingBucket = []byte("working") // thread → nothing
	logsBucket    = []byte("logs")    // name → a bucket of: time, sequence → data
)

// The kinds of item.
const (
	recordKind = 'r' // version, a space, data
	valueKind  = 'v'
	logKind    = 'l' // no data: its expiry is the log's
)

const never = math.MaxUint64

func createBuckets(tx *bbolt.Tx) error {
	for _, name := range [][]byte{itemsBucket, expiryBucket, workingBucket, logsBucket} {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	return nil
}

// file is the store as one transaction sees it.
type file struct {
	items, expiry, working, logs *bbolt.Bucket
	now                          uint64
}

func openFile(tx *bbolt.Tx) file {
	return file{
		items: tx.Bucket(itemsBucket), expiry: tx.Bucket(expiryBucket), working: tx.Bucket(workingBucket), logs: tx.Bucket(logsBucket),
		now: uint64(time.Now().UnixMilli()),
	}
}

func (f file) record(id ids.Thread) sessions.Record {
	version, data, _ := bytes.Cut(f.get(recordKind, string(id)), []byte(" "))
	return sessions.Record{Version: string(version), Data: bytes.Clone(data)}
}

func (f file) threads(working bool) []ids.Thread {
	var threads []ids.Thread
	if working {
		c := f.working.Cursor()
		for id, _ := c.First(); id != nil; id, _ = c.Next() {
			threads = append(threads, ids.Thread(id))
		}
		return threads
	}
	c := f.items.Cursor()
	for key, item := c.Seek([]byte{recordKind}); key != nil && key[0] == recordKind; key, item = c.Next() {
		if f.live(item) {
			threads = append(threads, ids.Thread(key[1:]))
		}
	}
	return threads
}

func (f file) list() (items []sessions.Item) {
	kinds := map[byte]sessions.ItemKind{recordKind: sessions.RecordItem, valueKind: sessions.ValueItem, logKind: sessions.LogItem}
	c := f.items.Cursor()
	for key, data := c.First(); key != nil; key, data = c.Next() {
		item := sessions.Item{Kind: kinds[key[0]], Name: string(key[1:])}
		if expires := binary.BigEndian.Uint64(data); expires != never {
			item.Expires = time.UnixMilli(int64(expires))
		}
		if f.live(data) {
			items = append(items, item)
		}
	}
	return items
}

// repeats reports whether w has been applied already.
func (f file) repeats(w sessions.Write) bool {
	return w.Swap != nil && f.version(w.Swap.Thread) == w.Swap.Next.Version
}

func (f file) version(id ids.Thread) string {
	version, _, _ := bytes.Cut(f.get(recordKind, string(id)), []byte(" "))
	return string(version)
}

func (f file) check(w sessions.Write) error {
	if w.Swap != nil && f.version(w.Swap.Thread) != w.Swap.Expect {
		return sessions.ErrConflict
	}
	for _, key := range w.Absent {
		if f.get(valueKind, key) != nil {
			return sessions.ErrDuplicate
		}
	}
	for _, c := range w.Counts {
		if c.Max > 0 && f.total(c) > c.Max {
			return sessions.ErrOverLimit
		}
	}
	return nil
}

func (f file) apply(w sessions.Write) error {
	var errs []error
	if w.Swap != nil {
		errs = append(errs, f.swap(*w.Swap))
	}
	for _, v := range w.Values {
		if v.Data == "" {
			errs = append(errs, f.remove(itemKey(valueKind, v.Key)))
		} else {
			errs = append(errs, f.put(valueKind, v.Key, []byte(v.Data), f.after(v.TTL)))
		}
	}
	for _, c := range w.Counts {
		errs = append(errs, f.put(valueKind, c.Key, strconv.AppendInt(nil, f.total(c), 10), f.after(c.TTL)))
	}
	for _, name := range w.EraseLogs {
		errs = append(errs, f.remove(itemKey(logKind, name)))
	}
	for _, e := range w.Entries {
		errs = append(errs, f.append(e))
	}
	return errors.Join(errs...)
}

func (f file) swap(s sessions.Swap) error {
	data := append([]byte(s.Next.Version+" "), s.Next.Data...)
	if s.Working {
		return errors.Join(f.put(recordKind, string(s.Thread), data, never), f.working.Put([]byte(s.Thread), nil))
	}
	return errors.Join(f.put(recordKind, string(s.Thread), data, f.after(s.TTL)), f.working.Delete([]byte(s.Thread)))
}

// total is what a count would come to. A key with no number counts as 0.
func (f file) total(c sessions.Count) int64 {
	was, _ := strconv.ParseInt(string(f.get(valueKind, c.Key)), 10, 64)
	return was + c.Add
}

func itemKey(kind byte, name string) []byte { return append([]byte{kind}, name...) }

func prefixed(n uint64, rest []byte) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(rest)), n), rest...)
}

func (f file) after(d time.Duration) uint64 { return f.now + uint64(d.Milliseconds()) }

func (f file) live(item []byte) bool { return item != nil && binary.BigEndian.Uint64(item) > f.now }

// get returns an item's data, which is good until the transaction ends, or nil.
func (f file) get(kind byte, name string) []byte {
	if item := f.items.Get(itemKey(kind, name)); f.live(item) {
		return item[8:]
	}
	return nil
}

func (f file) put(kind byte, name string, data []byte, expires uint64) error {
	key := itemKey(kind, name)
	err := errors.Join(f.unschedule(key), f.items.Put(key, prefixed(expires, data)))
	if err != nil || expires == never {
		return err
	}
	return f.expiry.Put(prefixed(expires, key), nil)
}

func (f file) remove(key []byte) error {
	err := errors.Join(f.unschedule(key), f.items.Delete(key))
	if err == nil && key[0] == logKind && f.logs.Bucket(key[1:]) != nil {
		return f.logs.DeleteBucket(key[1:])
	}
	return err
}

func (f file) unschedule(key []byte) error {
	if item := f.items.Get(key); item != nil {
		return f.expiry.Delete(prefixed(binary.BigEndian.Uint64(item), key))
	}
	return nil
}

// collect frees expired items, more for each write than a write adds. Lease
// renewals keep it going on an idle gateway, so it needs no goroutine.
func (f file) collect(writes int) error {
	for range 64 * writes {
		due, _ := f.expiry.Cursor().First()
		if due == nil || f.live(due) {
			break
		}
		if err := f.remove(bytes.Clone(due[8:])); err != nil {
			return err
		}
	}
	return nil
}
