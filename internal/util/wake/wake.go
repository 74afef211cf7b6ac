// Package wake tells any number of goroutines to look again.
package wake

import "sync"

// Signal is a broadcast that carries no news. The zero value is ready to use.
type Signal struct {
	mu      sync.Mutex
	channel chan struct{}
}

// Next returns a channel that the next Fire closes. Take it before looking, so that no change can
// fall between the look and the wait.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel == nil {
		s.channel = make(chan struct{})
	}
	return s.channel
}

// Fire wakes all who wait.
func (s *Signal) Fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel != nil {
		close(s.channel)
		s.channel = nil
	}
}
