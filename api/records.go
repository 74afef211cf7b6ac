package api

import "time"

// List is one page of items. Next is the cursor of the following page, and empty on the last.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// AuditEntry records one change of state, or one refusal.
type AuditEntry struct {
	ID        int64     `json:"id" doc:"Rises in the order of commits."`
	At        time.Time `json:"at"`
	Event     string    `json:"event"`
	RequestID string    `json:"request_id,omitempty"`
	Agent     string    `json:"agent,omitempty"`
	Tool      string    `json:"tool,omitempty"`
	Project   string    `json:"project,omitempty"`
	Decision  Decision  `json:"decision,omitempty"`
	Reason    string    `json:"reason,omitempty" doc:"The request's reason, or a refusal's error code."`
	Person    string    `json:"person,omitempty" doc:"The enrolled person who acted, if any."`
	Actor     string    `json:"actor,omitempty"`
	Surface   string    `json:"surface,omitempty"`
	Chat      string    `json:"chat,omitempty"`
	Detail    string    `json:"detail,omitempty"`
}

// AuditHead stands for the whole audit so far. Kept away from the gate, it shows later whether that was changed.
type AuditHead struct {
	Head string `json:"head" doc:"One line, for assent audit verify --head."`
}

// Event is one item of the stream at /v1/events: an audit entry, with its request as it stands now.
type Event struct {
	AuditEntry
	Request *Request `json:"request,omitempty"`
}

// Grant is a person's standing approval.
type Grant struct {
	ID        string    `json:"id"`
	Person    string    `json:"person" doc:"Who gave it."`
	Agent     string    `json:"agent"`
	Program   string    `json:"program,omitempty" doc:"The coding agent that it was given to."`
	Session   string    `json:"session,omitempty" doc:"For the scope session: the agent's session, with which it ends."`
	Project   string    `json:"project,omitempty"`
	Tool      string    `json:"tool"`
	Scope     string    `json:"scope" doc:"What it covers: tool, command, call, files, file, host or session."`
	Covers    string    `json:"covers,omitempty" doc:"The file, the host, or a session's kind of call, in words."`
	Command   string    `json:"command,omitempty" doc:"The start of the command, or of an exact call's arguments, masked. A list may skip to where two grants differ."`
	Cwd       string    `json:"cwd,omitempty"`
	RequestID string    `json:"request_id" doc:"The request on which it was given."`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Pause is the state of the stop switch.
type Pause struct {
	Paused bool      `json:"paused" doc:"Whether the whole gate is paused."`
	By     string    `json:"by,omitempty"`
	Since  time.Time `json:"since,omitzero" required:"false"`
	// Projects are paused, and Sessions stopped, whether or not the whole gate is.
	Projects []PausedProject  `json:"projects,omitempty"`
	Sessions []StoppedSession `json:"sessions,omitempty"`
}

// PausedProject is a project that has a pause of its own.
type PausedProject struct {
	Project string    `json:"project"`
	By      string    `json:"by"`
	Since   time.Time `json:"since"`
}

// StoppedSession is an agent's session whose calls are all denied.
type StoppedSession struct {
	Agent   string    `json:"agent"`
	Session string    `json:"session"`
	By      string    `json:"by"`
	Since   time.Time `json:"since"`
	// Project and RequestID are of the request on which it was stopped.
	Project     string `json:"project,omitempty" doc:"The project of the request on which it was stopped."`
	RequestID   string `json:"request_id,omitempty" doc:"The request on which it was stopped."`
	ProjectOnly bool   `json:"project_only,omitempty" doc:"It holds only this project, and the session's calls in others go on."`
}

// Holds reports whether the stop denies the session's calls in a project.
func (s StoppedSession) Holds(project string) bool { return !s.ProjectOnly || s.Project == project }

// Identity says whom a token stands for. Exactly one of Agent and Person is set.
type Identity struct {
	Agent    string   `json:"agent,omitempty"`
	Person   string   `json:"person,omitempty"`
	Role     Role     `json:"role,omitempty" doc:"A person's." enum:"admin,approver,auditor"`
	Owner    string   `json:"owner,omitempty"`
	Host     bool     `json:"host,omitempty"`
	Guests   bool     `json:"guests,omitempty"`
	Projects []string `json:"projects,omitempty"`
}

// Session is the body of POST /v1/sessions/resume.
type Session struct {
	Session string `json:"session"`
	Agent   string `json:"agent,omitempty" doc:"Whose session it is. Needed if several agents have a stopped session of that name."`
}
