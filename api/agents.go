package api

import "time"

// MaxNotice is the length, in characters, of the longest notice.
const MaxNotice = 2000

// Notice is the body of POST /v1/notices. Its other fields mean what they do in a Submission.
type Notice struct {
	Text      string `json:"text"`
	Project   string `json:"project,omitempty"`
	Session   string `json:"session,omitempty"`
	Initiator string `json:"initiator,omitempty"`
}

// NoticeReceipt says that a notice was stored, and will be sent.
type NoticeReceipt struct {
	Person string `json:"person" doc:"Who is told."`
	Chats  int    `json:"chats" doc:"How many of their private chats it goes to. With none, it is only in their inbox."`
}

// AgentState is what a coding agent's session is doing.
type AgentState string

// The states.
const (
	AgentWorking  AgentState = "working"
	AgentAsking   AgentState = "asking"  // a request or a question of its waits for a person
	AgentWaiting  AgentState = "waiting" // it sits at a prompt of its own
	AgentFinished AgentState = "finished"
	AgentFailed   AgentState = "failed"
	AgentStopped  AgentState = "stopped" // by a person
)

// AgentSession is a live session of a coding agent. Its texts are masked, but are the agent's own.
type AgentSession struct {
	ID      string     `json:"id" doc:"A short name for the agent and session together."`
	Agent   string     `json:"agent"`
	Session string     `json:"session"`
	Program string     `json:"program,omitempty"`
	Project string     `json:"project,omitempty"`
	Branch  string     `json:"branch,omitempty"`
	Owner   string     `json:"owner,omitempty"`
	State   AgentState `json:"state"`
	Since   time.Time  `json:"since" doc:"When it came to be in that state."`
}
