package server

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/store"
)

// RunningRules is what a gate last said about the rules that it runs.
type RunningRules struct {
	URL    string    `json:"url"` // where it listens, whatever the file says by now
	Digest string    `json:"digest"`
	Count  int       `json:"count"`
	Since  time.Time `json:"since"`
	// NeedRestart lists the other keys that the file has changed since the start.
	NeedRestart []string `json:"need_restart,omitempty"`
	// Problem says why the gate has not taken up the version of the file whose digest is Document.
	Problem  string `json:"problem,omitempty"`
	Document string `json:"document,omitempty"`
}

// ReadRunningRules returns what the home's own gate last said, or zero if it has said nothing.
func ReadRunningRules(ctx context.Context, s *store.Store, c *config.Config) (RunningRules, error) {
	var running RunningRules
	note, err := s.Read(ctx).Note(runningRulesNote(s, c))
	if err != nil {
		return running, err
	}
	if note == "" {
		return running, nil
	}
	err = json.Unmarshal([]byte(note), &running)
	return running, err
}

// runningRulesNote gives each node of a shared database a note of its own, since each reads its own file.
func runningRulesNote(s *store.Store, c *config.Config) string {
	const name = "rules.running"
	if !s.Shared() {
		return name
	}
	host, _ := os.Hostname() // without one, the address must do
	return name + " " + host + " " + c.Listen
}
