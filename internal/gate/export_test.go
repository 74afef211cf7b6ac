package gate

// Remembered counts the requests of which this node keeps something in memory.
func (g *Gate) Remembered() int {
	g.fresh.mu.Lock()
	defer g.fresh.mu.Unlock()
	g.callers.mu.Lock()
	defer g.callers.mu.Unlock()
	return len(g.fresh.byID) + len(g.callers.contacts)
}
