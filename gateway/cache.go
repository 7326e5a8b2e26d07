package gateway

import (
	"sync"
	"time"
)

// Cache holds an adapter's look-ups, bounded in number and in age.
type Cache[K comparable, V any] struct {
	size int
	ttl  time.Duration

	mu      sync.Mutex // guards entries
	entries map[K]cached[V]
}

type cached[V any] struct {
	value   V
	expires time.Time
}

// NewCache returns a cache of at most size values, each good for ttl.
func NewCache[K comparable, V any](size int, ttl time.Duration) *Cache[K, V] {
	return &Cache[K, V]{size: size, ttl: ttl, entries: map[K]cached[V]{}}
}

// Get returns the value for key, unless it is missing or too old.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, ok := c.entries[key]; ok && time.Now().Before(entry.expires) {
		return entry.value, true
	}
	return value, false
}

// Put stores a value. A full cache gives up an arbitrary other one.
func (c *Cache[K, V]) Put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
	for other := range c.entries {
		if len(c.entries) < c.size {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = cached[V]{value, time.Now().Add(c.ttl)}
}

// Load returns the value for key, calling fetch if it has none. Failures are not kept.
func (c *Cache[K, V]) Load(key K, fetch func() (V, error)) (V, error) {
	if value, ok := c.Get(key); ok {
		return value, nil
	}
	value, err := fetch()
	if err == nil {
		c.Put(key, value)
	}
	return value, err
}
