// Package api holds the wire types and error codes of the gate's HTTP API.
//
// Later releases may add fields, and values to every set of named strings. Treat a value that you
// do not know as "not approved".
package api

import (
	"encoding/json"
	"time"
)

// Kind says what a request asks for, and who runs it once it is approved.
type Kind string

// The kinds.
const (
	KindParked Kind = "parked" // the caller claims the approval, and runs the tool itself
	KindStaged Kind = "staged" // the caller proposes an action and may leave; the gate runs it
	// KindQuestion asks for words. Nothing runs, and its answer approves nothing.
	KindQuestion Kind = "question"
)

// Status is the answer to a request. It leaves StatusPending once, and never changes again.
type Status string

// The statuses.
const (
	StatusPending       Status = "pending"
	StatusApproved      Status = "approved"
	StatusAnswered      Status = "answered" // only a question is, and it is never approved
	StatusDenied        Status = "denied"
	StatusExpired       Status = "expired"
	StatusCancelled     Status = "cancelled"
	StatusUndeliverable Status = "undeliverable"
)

// Outcome is what became of an approved request. It is empty until the claim.
type Outcome string

// The outcomes.
const (
	OutcomeRunning   Outcome = "running"
	OutcomeSucceeded Outcome = "succeeded"
	OutcomeFailed    Outcome = "failed"
	OutcomeUnknown   Outcome = "unknown"
	OutcomeNotRun    Outcome = "not_run"
)

// Decision is a person's answer.
type Decision string

// The decisions.
const (
	ApproveOnce    Decision = "approve_once"
	ApproveSession Decision = "approve_session"
	ApproveAlways  Decision = "approve_always"
	Deny           Decision = "deny"
)

// Approves reports whether the decision is one of those that approve. An unknown one does not.
func (d Decision) Approves() bool {
	switch d {
	case ApproveOnce, ApproveSession, ApproveAlways:
		return true
	case Deny:
	}
	return false
}

// Reason is the stable code for why a request stands as it does.
type Reason string

// The reasons.
const (
	ReasonPerson           Reason = "person"            // a person approved, denied or answered it
	ReasonGrant            Reason = "grant"             // a standing approval covered it
	ReasonRule             Reason = "rule"              // a rule allowed or denied it
	ReasonDefault          Reason = "default"           // no rule matched, and the default allowed or denied it
	ReasonSandbox          Reason = "sandbox"           // it may run unasked, but only inside the sandbox
	ReasonRepeat           Reason = "repeat"            // a person denied the same call a moment ago
	ReasonSessionStopped   Reason = "session_stopped"   // a person stopped the agent's session
	ReasonPaused           Reason = "paused"            // the gate, or its project, was paused
	ReasonTimeout          Reason = "timeout"           // nobody answered in time
	ReasonCallerGone       Reason = "caller_gone"       // the caller stopped waiting
	ReasonCallerCancelled  Reason = "caller_cancelled"  // the caller withdrew it
	ReasonOwnerHere        Reason = "owner_here"        // a finished agent's owner came back to the keyboard
	ReasonNewTurn          Reason = "new_turn"          // a finished agent went on without the reply
	ReasonTokenRevoked     Reason = "token_revoked"     // the token that asked is no longer valid
	ReasonGrantRevoked     Reason = "grant_revoked"     // the grant ended before the claim
	ReasonApproverGone     Reason = "approver_gone"     // an approver was removed, or lost the right, before the start
	ReasonRulesChanged     Reason = "rules_changed"     // the rules came to need another approval before the start
	ReasonEditNeedsMore    Reason = "edit_needs_more"   // the edited call met a rule that its card could not show
	ReasonNotClaimed       Reason = "not_claimed"       // the approval was not claimed in time
	ReasonNoReport         Reason = "no_report"         // the caller never said how the run ended
	ReasonCutOff           Reason = "cut_off"           // the gate stopped while it ran the action
	ReasonActionRemoved    Reason = "action_removed"    // the action is no longer configured
	ReasonRestored         Reason = "restored"          // it was open in the backup that the gate was restored from
	ReasonUnknownInitiator Reason = "unknown_initiator" // the initiator is missing or not enrolled
	ReasonNoApprover       Reason = "no_approver"       // too few enrolled people may decide it
	ReasonChatNotAllowed   Reason = "chat_not_allowed"  // the named chat is unbound or out of scope
	ReasonNoSurface        Reason = "no_surface"        // there was nowhere to ask
	ReasonDeliveryFailed   Reason = "delivery_failed"   // no card could be shown
)

// Request is one call that an agent wants to make, and what became of it.
type Request struct {
	ID      string  `json:"id"`
	Kind    Kind    `json:"kind"`
	Status  Status  `json:"status"`
	Outcome Outcome `json:"outcome,omitempty"`
	Reason  Reason  `json:"reason,omitempty"`
	Message string  `json:"message" doc:"How the request stands, as a sentence for the model."`
	Result  string  `json:"result,omitempty" doc:"What the run reported, masked."`

	Agent     string          `json:"agent"`
	Tool      string          `json:"tool"`
	Args      json.RawMessage `json:"args" doc:"The arguments, with secrets masked, and with any edit laid over them."`
	Masked    int             `json:"masked,omitempty" doc:"How many secrets are masked in args."`
	Facts     []Fact          `json:"facts,omitempty" doc:"What the gate itself looked up for a proposal."`
	Summary   string          `json:"summary,omitempty" doc:"The agent's own words. Never a stand-in for args."`
	Project   string          `json:"project,omitempty"`
	Session   string          `json:"session,omitempty"`
	Cwd       string          `json:"cwd,omitempty"`
	Initiator string          `json:"initiator,omitempty"`
	Chat      string          `json:"chat,omitempty"`
	Origin    Origin          `json:"origin,omitzero" required:"false" doc:"For a call that came through a coding agent's hook."`

	Shortened []Shortened `json:"shortened,omitempty" doc:"The arguments of which args has only the beginning, since no person was asked about the call."`

	Detached bool `json:"detached,omitempty" doc:"Its caller is not waiting, and will come back for the answer."`

	Question  string   `json:"question,omitempty" doc:"What a question asks, masked."`
	Choices   []string `json:"choices,omitempty" doc:"A question's choices, masked, in the order in which they were sent."`
	Multiple  bool     `json:"multiple,omitempty"`
	Other     bool     `json:"other,omitempty"`
	TurnEnded bool     `json:"turn_ended,omitempty" doc:"The question is a coding agent's last message, and its answer is that agent's next instruction."`
	Answer    []string `json:"answer,omitempty" doc:"Once a question is answered: the choices, or the typed text, masked."`

	Editable     bool            `json:"editable,omitempty" doc:"Its caller will run an edited call."`
	Edit         json.RawMessage `json:"edit,omitempty" doc:"The top-level arguments that a person replaced. After a claim, lay them over your own."`
	OriginalArgs json.RawMessage `json:"original_args,omitempty" doc:"With edit: the arguments that the agent sent, masked."`
	EditedBy     string          `json:"edited_by,omitempty" doc:"Who made the last edit."`
	Revision     int             `json:"revision,omitempty" doc:"How many times it has been edited. An approval must name it."`

	Sandbox     Sandbox    `json:"sandbox,omitzero" required:"false" doc:"What that hook said of its sandbox."`
	Files       []DiskFile `json:"files,omitempty" doc:"What that hook found on its disk, at the paths that the call names."`
	UnsureRules []string   `json:"unsure_rules,omitempty" doc:"Rules that only may apply, since part of the call cannot be read. They are not in rules, and must be met all the same."`

	Rules     []string `json:"rules"`
	Notes     []string `json:"notes,omitempty" doc:"Why it asks or was denied, beyond the rules' names."`
	Votes     []Vote   `json:"votes"`
	Quorum    int      `json:"quorum,omitempty" doc:"The largest number of approvals that a rule needs, if above 1."`
	Approvers []string `json:"approvers,omitempty" doc:"While pending: the people who may decide."`
	Needed    string   `json:"needed,omitempty" doc:"While pending, if one approval was not enough: whose approvals are still needed, in words."`
	Always    string   `json:"always,omitempty" doc:"While pending: what approve_always would cover. Absent when it is not on offer."`
	// ForSession is masked, but holds the agent's text: whoever shows it must escape it.
	ForSession string `json:"for_session,omitempty" doc:"While pending: what approve_session would cover, in words. Absent when it is not on offer."`

	Escalations []Escalation `json:"escalations,omitempty" doc:"The rules that have let more people decide, or will if they stay unmet, the earliest first."`

	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`

	Decision         Decision  `json:"decision,omitempty"`
	Comment          string    `json:"comment,omitempty"`
	DecidedAt        time.Time `json:"decided_at,omitzero" required:"false"`
	DecidedBy        string    `json:"decided_by,omitempty" doc:"The person's enrolled name."`
	DecidedByActor   string    `json:"decided_by_actor,omitempty" doc:"A label such as @ana. It carries no authority."`
	DecidedBySurface string    `json:"decided_by_surface,omitempty"`
}

// Shortened says that a file's body was stored only as its beginning. The gate alone sets it: a mark
// in the text of an argument proves nothing.
type Shortened struct {
	Arg    string `json:"arg" doc:"The name of a top-level argument."`
	Bytes  int    `json:"bytes" doc:"The size of its whole text, with secrets masked. For a list of edits, that of the list as compact JSON."`
	SHA256 string `json:"sha256" doc:"The digest of those bytes, in hexadecimal."`
}

// Vote is one person's approval.
type Vote struct {
	Person  string    `json:"person"`
	Actor   string    `json:"actor,omitempty"`
	Surface string    `json:"surface"`
	At      time.Time `json:"at"`
	Comment string    `json:"comment,omitempty"`

	AskedAgain bool `json:"asked_again,omitempty" doc:"Another rule has since escalated to this person, and counts only an approval given after that."`
}

// Escalation is one rule's widening of who may decide a request.
type Escalation struct {
	Rule      string    `json:"rule"`
	To        []string  `json:"to" doc:"The people whom it adds."`
	At        time.Time `json:"at" doc:"When it is due, or when it happened."`
	Escalated bool      `json:"escalated" doc:"It has happened."`
}

// Submission is the body of POST /v1/requests.
type Submission struct {
	Tool      string          `json:"tool"`
	Args      json.RawMessage `json:"args" required:"false" doc:"The real arguments, {} if absent. The approval is bound to them."`
	Summary   string          `json:"summary,omitempty"`
	Project   string          `json:"project,omitempty"`
	Session   string          `json:"session,omitempty"`
	Cwd       string          `json:"cwd,omitempty"`
	ExpiresIn Duration        `json:"expires_in,omitempty" doc:"Can only shorten the gate's own expiry."`
	Initiator string          `json:"initiator,omitempty" doc:"Host tokens only: a person's name, or an account such as telegram:ID or slack:TEAM/USER."`
	Chat      string          `json:"chat,omitempty" doc:"Host tokens only: SERVICE:ID or SERVICE:ID:TOPIC, such as telegram:-100123 or slack:C03EF."`
	Ask       bool            `json:"ask,omitempty" doc:"Turns a default allow into a card."`
	Editable  bool            `json:"editable,omitempty" doc:"You will lay the edit in the claim's reply over your arguments, and run that."`
	Detached  bool            `json:"detached,omitempty" doc:"You will come back for the answer, so the request waits without you until it expires."`
	// Annotations are what an MCP server says of its tool. Only a rule's `when` reads them.
	Annotations json.RawMessage `json:"annotations,omitempty"`
}

// Claim is the body of POST /v1/requests/{id}/claim.
type Claim struct {
	Args json.RawMessage `json:"args" required:"false" doc:"The arguments that you asked about, {} if absent."`
}

// Report is the body of POST /v1/requests/{id}/outcome.
type Report struct {
	Outcome Outcome `json:"outcome" enum:"succeeded,failed,unknown"`
	Result  string  `json:"result,omitempty"`
}

// Verdict is the body of POST /v1/requests/{id}/decision.
type Verdict struct {
	Decision Decision `json:"decision" enum:"approve_once,approve_session,approve_always,deny"`
	Comment  string   `json:"comment,omitempty"`
	Stop     bool     `json:"stop,omitempty" doc:"With deny: also deny the rest of the agent's session."`
	// Edit and Revision say which call is approved, so that nobody approves an edit that they have not seen.
	// Edit is a pointer so that Verdicts can be compared.
	Edit     *json.RawMessage `json:"edit,omitempty" doc:"With approve_once: top-level arguments to replace, as an object."`
	Revision int              `json:"revision,omitempty" doc:"The request's revision, as you were shown it. Needed to approve a call that has been edited."`
}

// Change says which call the verdict is for.
func (v Verdict) Change() Edit {
	if v.Edit == nil {
		return Edit{Revision: v.Revision}
	}
	return Edit{Edit: *v.Edit, Revision: v.Revision}
}

// QueueLength is how many of the requests that wait for a person the inbox and `assent watch` take at a time.
const QueueLength = 100
