package slack

import "sync"

// memoSize is how many entries a memo holds. Each is needed for a short while, or can be made again.
const memoSize = 4096

// memo is a map that starts afresh when it is full. It is safe for concurrent use.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
}

func (m *memo[K, V]) get(key K) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, found = m.entries[key]
	return value, found
}

func (m *memo[K, V]) put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil || len(m.entries) == memoSize {
		m.entries = map[K]V{}
	}
	m.entries[key] = value
}

func (m *memo[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}
