package api

// HookStage is the point in a coding agent's tool call at which its hook runs.
type HookStage string

// The stages.
const (
	HookCall   HookStage = "call"   // before the tool runs
	HookPrompt HookStage = "prompt" // the agent is about to ask at its own prompt
	HookResult HookStage = "result" // after the tool ran
	// HookRelay is HookCall for a proxy, which runs the call itself and reports on the request. The
	// call is judged like any other request, and never passes.
	HookRelay HookStage = "relay"
	// HookEnd says that the agent's session has ended, and so its grants. Only the call's session matters.
	HookEnd HookStage = "end"
	// HookEdited follows the claim of an edited call. It has the edited call, and what the hook found
	// at its paths. The call may run only if the reply's request is still running.
	HookEdited HookStage = "edited"
	// HookQuestion puts an agent's question to a person, unless they are at its keyboard.
	HookQuestion HookStage = "question"

	// The stages of a turn. Of their call, only session, project, cwd and expires_in matter.
	HookTurnStart HookStage = "turn_start" // the agent was given an instruction
	HookTurnEnd   HookStage = "turn_end"   // it has finished; a request in the reply asks for its next instruction
	HookFailure   HookStage = "failure"    // the turn ended with an error, such as a rate limit
	HookWaiting   HookStage = "waiting"    // it sits at a prompt of its own
)

// ReasonSessionEnded is why the audit says that a grant was revoked at HookEnd.
const ReasonSessionEnded Reason = "session_ended"

// ReasonPrompted ends a call that had been let through, when the agent then prompted for it all
// the same. The prompt is a request of its own.
const ReasonPrompted Reason = "prompted"

// NetworkArg is the argument that names the host of a network prompt. As an argument it is on the
// card, and a grant or a denial covers no other host.
const NetworkArg = "network_access"

// HookEvent is the body of POST /v1/hooks. A hook is a new process at each stage, so the gate
// links the stages of one call. Its call may not be detached, and its disk may take 512 KiB.
type HookEvent struct {
	Stage HookStage  `json:"stage" enum:"call,prompt,result,relay,end,edited,question,turn_start,turn_end,failure,waiting"`
	Call  Submission `json:"call" doc:"At the result stage, only tool and session matter if call_id is set."`
	// CallID links a result to its call. Without one, they are linked by session, tool and arguments.
	CallID string `json:"call_id,omitempty"`
	// Root is the directory that the agent was started in, where the rules' relative paths begin.
	// Unlike the call's cwd, which it defaults to, it is not the model's to choose.
	Root string `json:"root,omitempty"`
	// Protected are the files and folders that the hook depends on. No call may change them. There may be 32.
	Protected []string `json:"protected,omitempty"`
	// Origin says which agent this is. A grant that was given to one program covers no other.
	Origin  Origin  `json:"origin,omitzero" required:"false"`
	Sandbox Sandbox `json:"sandbox,omitzero" required:"false"`
	Disk    Disk    `json:"disk,omitzero" required:"false"`
	// Folder is the project when the call names none and the token has no sole one.
	Folder string `json:"folder,omitempty"`
	// Prompts says that the agent has prompts in force that a hook can answer, so a call may pass.
	Prompts bool `json:"prompts,omitempty"`
	// Routine, at the prompt stage, says that the agent has no way to skip this prompt for a call
	// that its hook allowed. A rule that allows the call then answers the prompt too.
	Routine bool `json:"routine,omitempty"`
	// Network, at the prompt stage, says that a command wants to reach the host that the hook has
	// added to its arguments as NetworkArg. Neither the command's approval nor a rule answers that.
	Network bool    `json:"network,omitempty"`
	Report  *Report `json:"report,omitempty" doc:"At the result stage."`

	RequestID string    `json:"request_id,omitempty" doc:"At the edited stage: the request that was claimed."`
	Question  *Question `json:"question,omitempty" doc:"At the question stage. Its project, session, cwd and expiry are the call's."`
	Text      string    `json:"text,omitempty" doc:"At the stages of a turn: the agent's last message, its error, or what it waits for."`
	Headless  bool      `json:"headless,omitempty" doc:"At the stages of a turn: the agent has no keyboard."`
	NoReply   string    `json:"no_reply,omitempty" doc:"At turn_end: why the agent cannot take a reply. It waits for none, and an owner who is away is told this."`
}

// HookReply is the answer to a HookEvent.
type HookReply struct {
	// Pass leaves the call to the agent's own permissions, or its prompt to the person at the keyboard.
	// At the result stage it says that there was no run to report on.
	Pass bool `json:"pass,omitempty"`
	// Request is set unless Pass is. If it needed no person, it has been claimed and is running.
	// One whose reason is sandbox serves only the call stage that made it: no claim, prompt or relay can use it.
	// At the relay stage it may be the one that the agent's hook made for the same call.
	Request *Request `json:"request,omitempty"`
	// Comment, at the result and relay stages, is what approvers said that no earlier stage could
	// pass on to the model. A call stage with a call_id is taken to have passed its own on.
	Comment string `json:"comment,omitempty"`
}

// CommentNote words the comment on a call's approval for the model. It is empty if the comment is.
func CommentNote(comment string) string {
	if comment == "" {
		return ""
	}
	return "Assent: whoever approved this call said: “" + comment + "”."
}

// Presence is the body of POST /v1/presence.
type Presence struct {
	Here bool `json:"here" doc:"True keeps the prompts of the person's coding agents at the keyboard. False says away: a finished agent then waits for a reply."`
}
