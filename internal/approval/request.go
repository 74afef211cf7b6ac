// Package approval is the model: requests, people, authority and the moves between states.
// It does no I/O, and is told the time.
package approval

import (
	"slices"
	"time"

	"github.com/assent/assent/api"
)

const (
	// ClaimWindow is how long after a request's expiry a last-moment approval can still be claimed.
	ClaimWindow = 10 * time.Second
	// StartWindow is how long after its expiry a confirmed proposal can still start, as after an
	// outage or a pause. Later than that, the person may no longer want it.
	StartWindow = time.Hour
	// RunLimit is how long a run may go unreported before its outcome is unknown.
	RunLimit = time.Hour
)

// The surfaces that the gate itself names. The set is open: each chat service is one too.
const (
	SurfaceCLI     = "cli"
	SurfaceAPI     = "api"
	SurfaceGrant   = "grant"
	SurfaceRule    = "rule"
	SurfaceDefault = "default"
	SurfaceSandbox = "sandbox"
	SurfaceRepeat  = "repeat"
)

// Actor says who did something, and where.
type Actor struct {
	Person  string // the enrolled name; empty for an agent or a stranger
	Label   string // such as "@ana"; for attribution only
	Surface string
}

// Request is one call and what became of it.
type Request struct {
	Call
	State
}

// Call is the part of a request that only a person's edit can change. Its text is masked, but
// otherwise as it was sent: whoever shows it must escape it.
type Call struct {
	Seq       int64 // rises in the order of creation
	ID        string
	Kind      api.Kind
	CreatedAt time.Time
	ExpiresAt time.Time

	Agent     string
	TokenID   string // empty for a proposal that outlives its chat turn
	Tool      string
	Args      []byte // JSON, with any edit laid over them
	Masked    int    // secrets masked in Args
	Summary   string
	Project   string
	Session   string
	Cwd       string
	Initiator string  // a person's name, or what a host named if nobody matched
	Guest     Account // of an initiator who decides without being enrolled
	Chat      Place

	// PrivateTo, if set, names the only person who may read it. Any other is for everyone in its project.
	PrivateTo string

	// Shortened lists the arguments of which Args has only the beginning. A call that people are asked about has none.
	Shortened []api.Shortened

	Detached bool     // its caller will come back for the answer, and need not wait
	Question Question // for that kind
	Editable bool     // whoever runs it will run an edit
	Edit     Edit

	Facts   []api.Fact
	Premise string // what a proposal's action found, and checks again before it acts

	Fingerprint     string // keyed, of the real arguments that the agent sent
	IdempotencyKey  string // hashed
	BodyFingerprint string // of the submission that used IdempotencyKey
	Identity        string // keyed; equal for calls that a person would take for the same
	Annotations     []byte // JSON; what an MCP server said of the tool
	Origin          api.Origin
	Hook            HookLink

	Scope         Scope      // what "Always" would cover
	ScopeName     string     // the file or the host of Scope
	UnboundKey    string     // what stands for Scope.Key in an unbound grant
	Kinds         []CallKind // what session grants must cover, all of them, to approve it
	LeavesSandbox bool       // the agent asks to run it outside a sandbox

	JudgedAs      JudgedAs
	JudgedAt      time.Time     // what `now` was to the rules; zero if they have not judged it
	Requirements  []Requirement // of the ask rules that it matched
	DecidingRules []string      // the allow or deny rules that settled it
	Notes         []string
}

// State is the part of a request that changes.
type State struct {
	Status      api.Status
	Outcome     api.Outcome
	Reason      api.Reason
	Detail      string // the particulars of Reason, as a sentence
	Votes       []api.Vote
	Escalations []Escalation // of the rules that escalate before it expires
	Decision    api.Decision
	Comment     string
	Answer      []string   // to a question
	Ticks       []Tick     // on a pending question that takes several choices
	DecidedAt   time.Time  // when it stopped being pending
	DecidedBy   Actor      // zero for an ending that nobody chose
	GrantID     string     // the grant that approved it
	MoreGrants  []GrantRef // the others, if that took several
	OfferedKind string     // the key of the kind that "For this session" would cover
	ClaimKey    string     // hashed
	ClaimedAt   time.Time
	Result      string
	Payload     []byte        // a proposal's real arguments, until it is started or ends
	HeldBy      string        // the token of the chat turn whose reply its cards wait for
	Stage       api.HookStage // the last stage of a hook that used the request
	Runner      string        // the node that runs a proposal
	CallerNodes []string      // the nodes with which its caller has been in contact

	Routed   bool // it has, or had, a card in some chat
	Seen     bool // some surface showed it
	TapAgain bool // the chat service may have dropped taps on its cards
}

// JudgedAs says which of the rules' defaults apply to a request. The zero value is any call but a hook's.
type JudgedAs string

// The calls of a hook, whose agent may or may not have prompts of its own in force.
const (
	JudgedAsHook            JudgedAs = "hook"
	JudgedAsHookWithPrompts JudgedAs = "hook_with_prompts"
)

// HookLink lets the later stages of a coding agent's call find its request. The zero value is a
// request that no hook made.
type HookLink struct {
	ID   string // keyed fingerprint of the agent's own id for the call, if it gave one
	Args string // keyed fingerprint of the arguments, less their description
	Root string // the agent's project, if the hook named it

	Sandbox api.Sandbox
	Disk    api.Disk
	// Protected is what the hook depends on. It is kept for a call that may yet be edited.
	Protected []string
}

// Confined reports whether the request was approved to run in the sandbox only.
func (r *Request) Confined() bool {
	return r.DecidedBy.Person == "" && r.DecidedBy.Surface == SurfaceSandbox
}

// Clone returns a copy that can change state without affecting r.
func (r *Request) Clone() *Request {
	clone := *r
	clone.Votes = slices.Clone(r.Votes)
	clone.Escalations = slices.Clone(r.Escalations)
	clone.Ticks = slices.Clone(r.Ticks)
	clone.CallerNodes = slices.Clone(r.CallerNodes)
	return &clone
}

// Pending reports whether the request still waits for an answer.
func (r *Request) Pending() bool { return r.Status == api.StatusPending }

// Claimable reports whether the request holds an unused approval.
func (r *Request) Claimable() bool { return r.Status == api.StatusApproved && r.Outcome == "" }

// NeedsCaller reports whether the request means something only while its caller waits.
func (r *Request) NeedsCaller() bool {
	switch r.Kind {
	case api.KindParked, api.KindQuestion:
		return r.Unstarted() && !r.Detached
	case api.KindStaged:
	}
	return false
}

// Cancellable reports whether its agent may still withdraw the request. A confirmed proposal is the gate's to run.
func (r *Request) Cancellable() bool { return r.Pending() || (r.Claimable() && !r.Staged()) }

// Unstarted reports whether the request may yet run, and has not.
func (r *Request) Unstarted() bool { return r.Pending() || r.Claimable() }

// Staged reports whether the request is a proposal, which the gate runs itself.
func (r *Request) Staged() bool { return r.Kind == api.KindStaged }

// Ended reports whether nothing more is going to happen, apart from a late report.
func (r *Request) Ended() bool { return r.DueAt().IsZero() }

// DueAt is when time alone will next change the request; zero if it never will.
func (r *Request) DueAt() time.Time {
	switch {
	case r.Pending():
		return r.ExpiresAt
	case r.Claimable() && r.Staged():
		return r.ExpiresAt.Add(StartWindow)
	case r.Claimable():
		return r.ExpiresAt.Add(ClaimWindow)
	case r.Outcome == api.OutcomeRunning:
		return r.ClaimedAt.Add(RunLimit)
	}
	return time.Time{}
}

// Rules names the rules behind the request.
func (r *Request) Rules() []string {
	names := append([]string{}, r.DecidingRules...)
	for _, need := range r.Requirements {
		if need.Rule != "" {
			names = append(names, need.Rule)
		}
	}
	return names
}

// End moves a pending request to a status that nobody chose.
func (r *Request) End(status api.Status, reason api.Reason, detail string, now time.Time) {
	r.Status, r.Reason, r.Detail, r.DecidedAt, r.HeldBy = status, reason, detail, now, ""
	r.Ticks = nil
	if status != api.StatusApproved {
		r.Payload = nil
	}
}

// Conclude moves a pending request to the status that a decision gives it. Nothing approves a question.
func (r *Request) Conclude(decision api.Decision, reason api.Reason, by Actor, now time.Time) {
	status := api.StatusDenied
	if decision.Approves() && r.canRun() {
		status = api.StatusApproved
	}
	r.End(status, reason, "", now)
	r.Decision, r.DecidedBy = decision, by
}

// canRun reports whether the request is of a kind that an approval lets run.
func (r *Request) canRun() bool {
	switch r.Kind {
	case api.KindParked, api.KindStaged:
		return true
	case api.KindQuestion:
	}
	return false
}

// Withdraw ends a request that has not started: a pending one with the given status, and an
// approved one as not run.
func (r *Request) Withdraw(status api.Status, reason api.Reason, now time.Time) {
	if r.Pending() {
		r.End(status, reason, "", now)
		return
	}
	r.Outcome, r.Reason, r.Payload = api.OutcomeNotRun, reason, nil
}

// Reportable reports whether the caller may say how the run ended. That includes a claimed request
// that was ended when its claim was repeated, in case the caller had the first reply after all.
func (r *Request) Reportable() bool {
	claimedAndEnded := r.Outcome == api.OutcomeNotRun && !r.ClaimedAt.IsZero()
	return r.Outcome == api.OutcomeRunning || r.Outcome == api.OutcomeUnknown || claimedAndEnded
}

// Finish records the outcome that the caller reported, in place of any that the gate had assumed.
func (r *Request) Finish(outcome api.Outcome, result string) {
	r.Outcome, r.Result, r.Reason = outcome, result, r.approvalReason()
}

// ApprovedByPeople reports whether an approval rests on votes or a grant, and not on the rules alone.
func (r *Request) ApprovedByPeople() bool { return r.GrantID != "" || r.DecidedBy.Person != "" }

// TokenRevoked reports whether the token that asked is no longer valid, or has lost the request's project with its owner.
func (r *Request) TokenRevoked(dir *Directory, now time.Time) bool {
	token, known := dir.Token(r.TokenID)
	return r.TokenID != "" && (!known || !token.Valid(now) || !token.Covers(r.Project))
}

func (r *Request) approvalReason() api.Reason {
	switch {
	case r.GrantID != "":
		return api.ReasonGrant
	case r.DecidedBy.Person != "":
		return api.ReasonPerson
	case r.DecidedBy.Surface == SurfaceRule:
		return api.ReasonRule
	case r.DecidedBy.Surface == SurfaceSandbox:
		return api.ReasonSandbox
	}
	return api.ReasonDefault
}

// Lapse applies what has happened without anyone acting on the request: time passing, its caller
// going, or the directory changing. It reports whether the request changed.
func (r *Request) Lapse(now time.Time, callerGone bool, dir *Directory) bool {
	if r.Ended() {
		return false
	}
	due := !now.Before(r.DueAt())
	revoked := r.TokenRevoked(dir, now)
	if r.Outcome == api.OutcomeRunning {
		switch {
		case r.Staged() && (due || !dir.HasNode(r.Runner)):
			r.Outcome, r.Reason = api.OutcomeUnknown, api.ReasonCutOff
		case due, revoked && !r.Staged(): // its caller can no longer report
			r.Outcome, r.Reason = api.OutcomeUnknown, api.ReasonNoReport
		}
		return r.Ended()
	}
	switch {
	case due && r.Claimable():
		r.Withdraw(api.StatusExpired, api.ReasonNotClaimed, now)
	case due && !r.Seen:
		r.End(api.StatusUndeliverable, api.ReasonDeliveryFailed,
			"Time ran out before a card could be shown. Run `assent doctor` on the gate's machine.", now)
	case due:
		r.Withdraw(api.StatusExpired, api.ReasonTimeout, now)
	case revoked:
		r.Withdraw(api.StatusCancelled, api.ReasonTokenRevoked, now)
	case callerGone && r.NeedsCaller():
		r.Withdraw(api.StatusExpired, api.ReasonCallerGone, now)
	case r.Pending():
		reason, detail := r.Obstacle(dir)
		if reason == "" {
			return false
		}
		r.End(api.StatusUndeliverable, reason, detail, now)
	default:
		return false
	}
	return true
}
