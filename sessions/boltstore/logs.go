package boltstore

import (
	"bytes"
	"encoding/binary"

	"chatbot/sessions"
)

func positionKey(p sessions.Position) []byte {
	return prefixed(p.Millis, prefixed(p.Seq, nil))
}

func position(key []byte) sessions.Position {
	return sessions.Position{Millis: binary.BigEndian.Uint64(key), Seq: binary.BigEndian.Uint64(key[8:])}
}

func (f file) append(e sessions.Entry) error {
	log, err := f.logs.CreateBucketIfNotExists([]byte(e.Log))
	if err != nil {
		return err
	}
	log.FillPercent = 1 // nothing is ever inserted between two entries
	at := sessions.Position{Millis: f.now}
	if at.Seq, err = log.NextSequence(); err != nil {
		return err
	}
	if last, _ := log.Cursor().Last(); last != nil { // the clock may have been set back
		at.Millis = max(at.Millis, position(last).Millis)
	}
	if err := log.Put(positionKey(at), e.Data); err != nil {
		return err
	}
	for {
		key, _ := log.Cursor().First()
		first := position(key)
		if at.Seq-first.Seq < uint64(e.Max) && first.Millis+uint64(e.Keep.Milliseconds()) >= f.now {
			return f.put(logKind, e.Log, nil, f.after(e.Keep))
		}
		if err := log.Delete(positionKey(first)); err != nil {
			return err
		}
	}
}

func (f file) read(r sessions.Range) []sessions.Logged {
	if f.get(logKind, r.Log) == nil {
		return nil
	}
	c := f.logs.Bucket([]byte(r.Log)).Cursor()
	past, step := positionKey(r.Past), c.Next
	key, data := c.Seek(past)
	if r.Backwards {
		step = c.Prev
	}
	if r.Backwards && (key == nil || r.Past == sessions.Position{}) {
		key, data = c.Last()
	} else if r.Backwards || bytes.Equal(key, past) {
		key, data = step()
	}
	var entries []sessions.Logged
	for ; key != nil && len(entries) < r.Limit; key, data = step() {
		entries = append(entries, sessions.Logged{At: position(key), Data: bytes.Clone(data)})
	}
	return entries
}
