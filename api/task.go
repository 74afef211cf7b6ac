package api

import "time"

// Lifecycle is how a task stands.
type Lifecycle string

// The lifecycles. A new task is in the backlog.
const (
	LifecycleBacklog    Lifecycle = "backlog"
	LifecycleReady      Lifecycle = "ready"
	LifecycleInProgress Lifecycle = "in_progress"
	LifecycleBlocked    Lifecycle = "blocked"
	LifecycleCancelled  Lifecycle = "cancelled"
	LifecycleVerified   Lifecycle = "verified" // only a person sets it, and no proposal can
)

// Task is one item on the gate's own board.
type Task struct {
	ID        string    `json:"id" doc:"Its key, such as SHOP-12. Any letter case is accepted."`
	Project   string    `json:"project"`
	Title     string    `json:"title"`
	Why       string    `json:"why,omitempty"`
	Type      string    `json:"type"`
	ParentID  string    `json:"parent_id,omitempty"`
	Lifecycle Lifecycle `json:"lifecycle"`
	RequestID string    `json:"request_id" doc:"The proposal that made it."`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	UpdatedBy string    `json:"updated_by" doc:"The person who confirmed or made its last change."`
}
