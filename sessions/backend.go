package sessions

import (
	"context"
	"errors"
	"time"

	"chatbot/internal/ids"
)

// Backend is the storage under a [Store]. It knows none of a thread's rules.
// Package storetest holds every implementation to this contract.
type Backend interface {
	Reader

	// Write applies all of w, durably, or none of it. After ErrConflict,
	// ErrDuplicate or ErrOverLimit it applied none; after another error it may
	// have, but only once. Repeating a Write whose Swap is still the newest succeeds,
	// and changes nothing.
	Write(ctx context.Context, w Write) error

	// Wakeups calls wake for each Swap with Wake set, by any client, until ctx
	// ends. It may miss some, and wake must not block.
	Wakeups(ctx context.Context, wake func(ids.Thread)) error

	// Take removes one token from every bucket and returns 0, or removes none and
	// returns the time until it could.
	Take(ctx context.Context, buckets []Bucket) (time.Duration, error)
	// Pause empties a bucket, so that its next token comes after d.
	Pause(ctx context.Context, bucket Bucket, d time.Duration) error

	Close() error
}

// Reader is the half of a [Backend] that changes nothing.
type Reader interface {
	// Load returns the zero Record for a thread that is not stored.
	Load(ctx context.Context, id ids.Thread) (Record, error)
	// Get returns a Value's data or a Count's decimal total, or "".
	Get(ctx context.Context, key string) (string, error)
	Read(ctx context.Context, r Range) ([]Logged, error)
	// Threads lists the stored threads, or only those marked as having work.
	Threads(ctx context.Context, working bool) ([]ids.Thread, error)
	// Latest lists up to n threads, at a cost that the others do not add to: those
	// with work, and then those that expire last.
	Latest(ctx context.Context, n int) ([]ids.Thread, error)
}

// The ways in which the conditions of a [Write] fail, in the order of checking.
var (
	ErrConflict  = errors.New("the thread has changed")
	ErrDuplicate = errors.New("already handled")
	ErrOverLimit = errors.New("a count would pass its limit")
)

// Record is a thread as stored.
type Record struct {
	Data []byte
	// Version is random, so that a record which expired and was made again can
	// never pass for the old one.
	Version string
}

// Write is one atomic change. Every part is optional.
type Write struct {
	Swap *Swap
	// Absent lists keys of Values that must not exist yet.
	Absent  []string
	Values  []Value
	Counts  []Count
	Entries []Entry
	// EraseLogs takes effect before Entries do.
	EraseLogs []string
}

// Swap replaces a record, provided that its version is still Expect.
type Swap struct {
	Thread ids.Thread
	Expect string
	Next   Record
	// Working marks the thread as having work. Such a record does not expire; any
	// other does, after TTL.
	Working bool
	TTL     time.Duration
	Wake    bool
}

// Value is a key that expires. Empty Data deletes it.
type Value struct {
	Key, Data string
	TTL       time.Duration
}

// Count adds to a total that expires TTL after its last change.
type Count struct {
	Key string
	Add int64
	Max int64 // 0 for no limit
	TTL time.Duration
}

// Entry is added to the end of a log. Adding it drops the entries that are older
// than Keep, and the oldest beyond Max. The log expires Keep after its last entry.
type Entry struct {
	Log  string
	Data []byte
	Keep time.Duration
	Max  int64
}

// Position orders the entries of a log, by the backend's clock.
type Position struct {
	Millis, Seq uint64
}

// Range selects up to Limit entries of a log: those after Past or, going
// backwards, those before it. The zero Past means from either end.
type Range struct {
	Log       string
	Past      Position
	Backwards bool
	Limit     int
}

// Logged is an entry as read back.
type Logged struct {
	At   Position
	Data []byte
}

// Bucket earns a token every Every, and holds at most Burst. It starts full.
type Bucket struct {
	Key   string
	Every time.Duration
	Burst int
	// Spare is how many tokens this taker must leave for others.
	Spare int
}

// Source is a backend that can be migrated from.
type Source interface {
	Backend
	// Items lists all that has not expired.
	Items(ctx context.Context) ([]Item, error)
}

// Target is a backend that can be migrated to.
type Target interface {
	Backend
	// Merge adds to a log, at their own times, the entries of from's log of that name
	// which it lacks. The log then lasts for at least ttl. Others may be adding to it.
	Merge(ctx context.Context, log string, from Reader, ttl time.Duration) error
}

// Item is the name of something that a backend holds.
type Item struct {
	Kind ItemKind
	Name string
	// Expires is zero for a record that is marked as having work.
	Expires time.Time
}

// ItemKind says how an [Item] is read.
type ItemKind string

// The kinds of item. A count is a value.
const (
	RecordItem ItemKind = "record"
	ValueItem  ItemKind = "value"
	LogItem    ItemKind = "log"
)

// TTL is the time that is left, as a backend takes it: never nothing, and never for ever.
func (i Item) TTL() time.Duration {
	if i.Expires.IsZero() {
		return 10 * 365 * 24 * time.Hour
	}
	return max(time.Until(i.Expires), time.Millisecond)
}
