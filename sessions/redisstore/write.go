package redisstore

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"chatbot/sessions"
)

// receiptTTL outlasts every repeat of a write.
const receiptTTL = time.Minute

var failedConditions = map[string]error{
	"conflict":  sessions.ErrConflict,
	"duplicate": sessions.ErrDuplicate,
	"over":      sessions.ErrOverLimit,
}

// Write implements [sessions.Backend], as the operations that write.lua lists.
// Each write leaves a receipt, so one whose reply was lost can be sent again.
func (b *Backend) Write(ctx context.Context, w sessions.Write) error {
	var ops operations
	id := sessions.NewID()
	if w.Swap != nil { // its caller may repeat it too
		id = string(w.Swap.Thread) + ":" + w.Swap.Next.Version
	}
	ops.add(operation{name: "receipt", key: receiptKey(id), ttl: receiptTTL})
	if w.Swap != nil {
		ops.swap(*w.Swap)
	}
	for _, key := range w.Absent {
		ops.add(operation{name: "absent", key: valueKey(key)})
	}
	for _, v := range w.Values {
		if v.Data == "" {
			ops.add(operation{name: "delete", key: valueKey(v.Key)})
		} else {
			ops.add(operation{name: "set", key: valueKey(v.Key), a: v.Data, ttl: v.TTL})
		}
	}
	for _, c := range w.Counts {
		ops.add(operation{name: "count", key: valueKey(c.Key), a: decimal(c.Add), b: decimal(c.Max), ttl: c.TTL})
	}
	for _, name := range w.EraseLogs {
		ops.add(operation{name: "delete", key: logKey(name)})
	}
	for _, e := range w.Entries {
		ops.add(operation{name: "append", key: logKey(e.Log), a: string(e.Data), b: decimal(e.Max), ttl: e.Keep})
	}
	result, err := call(ctx, b.link, func(c redis.Cmdable) (string, error) {
		return writeScript.Run(ctx, c, ops.keys, ops.args...).Text()
	})
	if err != nil {
		return fmt.Errorf("write to Redis: %w", err)
	}
	return failedConditions[result]
}

type operation struct {
	name, key string
	a, b      string
	c         []byte
	ttl       time.Duration
}

type operations struct {
	keys []string
	args []any
}

func (ops *operations) add(op operation) {
	ops.keys = append(ops.keys, op.key)
	ops.args = append(ops.args, op.name, op.a, op.b, op.c, op.ttl.Milliseconds())
}

func (ops *operations) swap(s sessions.Swap) {
	thread, mark := string(s.Thread), "unlist"
	if s.Working {
		mark, s.TTL = "list", 0
	}
	ops.add(operation{name: "swap", key: recordKey(s.Thread), a: s.Expect, b: s.Next.Version, c: s.Next.Data, ttl: s.TTL})
	ops.add(operation{name: "list", key: allKey, a: thread, ttl: s.TTL})
	ops.add(operation{name: mark, key: workingKey, a: thread})
	if s.Wake {
		ops.add(operation{name: "wake", key: wakeChannel, a: thread})
	}
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
