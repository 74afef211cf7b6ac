package gate

import "sync"

// actionSlots counts the actions that this node runs for each agent, so that none can hold up another.
type actionSlots struct {
	// reopened gets a signal when an agent that had every slot taken has room again.
	reopened chan struct{}

	mu    sync.Mutex
	taken map[string]int
}

func newActionSlots() *actionSlots {
	return &actionSlots{reopened: make(chan struct{}, 1), taken: map[string]int{}}
}

func (s *actionSlots) full(agent string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken[agent] >= actionsPerAgent
}

// take counts one more running action, until release is called.
func (s *actionSlots) take(agent string) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[agent]++
	return func() { s.release(agent) }
}

func (s *actionSlots) release(agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wasFull := s.taken[agent] >= actionsPerAgent
	s.taken[agent]--
	if !wasFull {
		return
	}
	select {
	case s.reopened <- struct{}{}:
	default: // a signal is waiting already
	}
}
