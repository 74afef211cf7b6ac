package approval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
)

// Wire is the request as the API shows it.
func (r *Request) Wire(dir *Directory) api.Request {
	wire := api.Request{
		ID: r.ID, Kind: r.Kind, Status: r.Status, Outcome: r.Outcome, Reason: r.Reason,
		Message: r.Message(dir), Result: r.Result,
		Agent: r.Agent, Tool: r.Tool, Args: r.Args, Masked: r.Masked, Facts: r.Facts, Summary: r.Summary,
		Project: r.Project, Session: r.Session, Cwd: r.Cwd, Initiator: r.Initiator, Chat: r.Chat.String(), Origin: r.Origin,
		Detached: r.Detached, Shortened: r.Shortened,
		Sandbox: r.Hook.Sandbox, Files: r.FoundFiles(), UnsureRules: r.UnsureRules(),
		Rules: r.SureRules(), Notes: r.Notes, Votes: r.wireVotes(dir), Escalations: r.WireEscalations(dir),
		CreatedAt: r.CreatedAt, ExpiresAt: r.ExpiresAt,
		Decision: r.Decision, Comment: r.Comment, Answer: r.Answer, DecidedAt: r.DecidedAt,
		DecidedBy: r.DecidedBy.Person, DecidedByActor: r.DecidedBy.Label, DecidedBySurface: r.DecidedBy.Surface,
	}
	r.WireDetails(&wire)
	for _, q := range r.Requirements {
		if q.Quorum > 1 {
			wire.Quorum = max(wire.Quorum, q.Quorum)
		}
	}
	if r.Pending() {
		wire.Approvers = r.DeciderNames(dir)
		wire.Needed = r.StillNeeded(dir)
		wire.ForSession = r.ForSession(dir)
		if r.OffersAlways(dir) {
			wire.Always = r.Scope.Label()
		}
	}
	return wire
}

// WireDetails adds to a request, as the API shows it, the parts that only a question or an editable call has.
func (r *Request) WireDetails(wire *api.Request) {
	q := r.Question
	wire.Question, wire.Choices, wire.Multiple, wire.Other, wire.TurnEnded = q.Text, q.Choices, q.Multiple, q.Other, q.TurnEnded
	wire.Editable, wire.Revision, wire.EditedBy = r.Editable, r.Edit.Revision, r.Edit.By
	if r.Edited() {
		wire.Edit, wire.OriginalArgs = []byte(r.Edit.Fields), []byte(r.Edit.Original)
	}
}

// Wire is the grant as the API shows it.
func (g Grant) Wire() api.Grant {
	return api.Grant{
		ID: g.ID, Person: g.Person, Agent: g.Agent, Project: g.Project, Tool: g.Tool, Scope: string(g.Scope.Kind),
		Command: g.Command, Cwd: g.Cwd, RequestID: g.RequestID, CreatedAt: g.CreatedAt, ExpiresAt: g.ExpiresAt,
		Program: g.Program, Session: g.Session, Covers: g.Name,
	}
}

// Identity is whom the token stands for, as the API shows it.
func (t Token) Identity() api.Identity {
	identity := api.Identity{Agent: t.Agent, Person: t.Person, Owner: t.Owner, Host: t.Host, Guests: t.Guests, Projects: t.Projects}
	if t.Person != "" {
		identity.Role = t.holder.Role
	}
	return identity
}

// Message tells the model how the request stands.
func (r *Request) Message(dir *Directory) string {
	if r.IsQuestion() {
		return r.questionMessage(dir)
	}
	if r.Reason == api.ReasonRestored {
		return "Ended: " + Explain(r.Reason) + ". Check before you run it again."
	}
	switch r.Status {
	case api.StatusPending:
		return r.pendingMessage(dir)
	case api.StatusApproved:
		return sentences(r.approvalMessage(), r.editMessage(), r.quotedComment(), r.outcomeMessage())
	case api.StatusDenied:
		return r.denialMessage()
	case api.StatusUndeliverable:
		if r.Seen {
			return sentences("Nobody can decide this any more, and it did not run.", r.Detail)
		}
		return sentences("Nobody could be asked, so no request was sent and nothing ran.", r.Detail)
	case api.StatusCancelled:
		return "Cancelled: " + Explain(r.Reason) + ". It did not run."
	default:
		return "Expired: " + Explain(r.Reason) + ". It did not run. Go on with other work, and do not retry it."
	}
}

func (r *Request) pendingMessage(dir *Directory) string {
	needed := r.StillNeeded(dir)
	switch {
	case r.Staged() && needed != "":
		return "Proposed, not done. It happens only with confirmation from " + needed + "."
	case r.Staged():
		return "Proposed, not done. It happens only if " + OneOf(r.DeciderNames(dir)) + " confirms it."
	case needed != "":
		return "Waiting for approval from " + needed + ". Nothing has run."
	}
	return "Waiting for a decision from " + OneOf(r.DeciderNames(dir)) + ". Nothing has run."
}

func (r *Request) denialMessage() string {
	final := "It did not run. Do not retry it."
	if r.Comment != "" { // it may ask for the call again, with a change
		final = "It did not run. Do not repeat the same call; follow what they said."
	}
	if r.IsPlan() && r.Reason == api.ReasonPerson && r.Comment != "" {
		return sentences(r.DecidedBy.Person+" wants the plan changed.", r.quotedComment(), "Do not start on it. Change it, and present it again.")
	}
	switch r.Reason {
	case api.ReasonPerson:
		return sentences("Denied by "+r.DecidedBy.Person+r.underRules()+".", r.quotedComment(), r.deniedEditMessage(), final)
	case api.ReasonRepeat:
		return sentences(r.DecidedBy.Person+" denied this same call a moment ago, and was not asked again.", r.quotedComment(), final)
	case api.ReasonRule:
		return sentences("Denied by "+NameRules(r.DecidingRules)+".", r.notesMessage(), final)
	case api.ReasonDefault:
		return sentences("Denied: no rule allows it, and the default is to deny.", r.notesMessage(), final)
	}
	return sentences("Denied.", r.Detail, "It did not run.")
}

// notesMessage makes a sentence of each note, which a card shows as a clause.
func (r *Request) notesMessage() string {
	var notes []string
	for _, note := range r.Notes {
		notes = append(notes, strings.TrimSuffix(note, ".")+".")
	}
	return sentences(notes...)
}

// deniedEditMessage keeps the model from taking a denial's rules and comment to be about its own arguments.
func (r *Request) deniedEditMessage() string {
	if !r.Edited() {
		return ""
	}
	return r.Edit.By + " had edited the call, so what was denied had these arguments in place of yours: " + r.Edit.Fields + "."
}

// NameRules is "rule a", or "rules a, b".
func NameRules(names []string) string {
	if len(names) == 1 {
		return "rule " + names[0]
	}
	return "rules " + strings.Join(names, ", ")
}

func (r *Request) approvalMessage() string {
	switch r.approvalReason() {
	case api.ReasonGrant:
		return r.grantMessage()
	case api.ReasonRule:
		return "Allowed by " + NameRules(r.DecidingRules) + "."
	case api.ReasonDefault:
		return "Allowed by default."
	case api.ReasonSandbox:
		return "Allowed inside the sandbox."
	}
	return "Approved by " + r.approvers() + "."
}

func (r *Request) editMessage() string {
	return api.Request{Edit: []byte(r.Edit.Fields), EditedBy: r.Edit.By}.EditNote()
}

func (r *Request) grantMessage() string {
	if len(r.MoreGrants) == 0 {
		return "Approved by a standing grant from " + r.DecidedBy.Person + "."
	}
	var givers []string
	for _, grant := range r.RestsOn() {
		if !slices.Contains(givers, grant.Person) {
			givers = append(givers, grant.Person)
		}
	}
	return "Approved by standing grants from " + AllOf(givers) + "."
}

// approvers lists everyone whose vote carried the request: "Ana, Ben and Cy".
func (r *Request) approvers() string {
	var earlier []string
	for _, v := range r.Votes {
		if v.Person != r.DecidedBy.Person {
			earlier = append(earlier, v.Person)
		}
	}
	if len(earlier) == 0 {
		return r.DecidedBy.Person
	}
	return strings.Join(earlier, ", ") + " and " + r.DecidedBy.Person
}

func (r *Request) quotedComment() string {
	if r.Comment == "" {
		return ""
	}
	return "They said: “" + r.Comment + "”."
}

func (r *Request) outcomeMessage() string {
	switch r.Outcome {
	case api.OutcomeRunning:
		return "It is running."
	case api.OutcomeSucceeded:
		return "It succeeded."
	case api.OutcomeFailed:
		return "It failed."
	case api.OutcomeUnknown:
		return "It started, and how it ended is unknown. Check before you run it again."
	case api.OutcomeNotRun:
		return sentences("It did not run: "+Explain(r.Reason)+".", adviceAfter(r.Reason))
	}
	return "It has not run yet."
}

// adviceAfter tells the model what to do about an approval that no longer held, if a new request can help.
func adviceAfter(reason api.Reason) string {
	if reason == api.ReasonApproverGone || reason == api.ReasonRulesChanged || reason == api.ReasonGrantRevoked {
		return "Ask again if it is still needed."
	}
	if reason == api.ReasonEditNeedsMore {
		return "Send the edited call as a new one."
	}
	return ""
}

// explanations is the one wording of each reason, for agents and for people.
var explanations = map[api.Reason]string{
	api.ReasonTimeout:          "nobody answered in time",
	api.ReasonCallerGone:       "the agent stopped waiting",
	api.ReasonCallerCancelled:  "the agent withdrew it",
	api.ReasonTokenRevoked:     "the agent's token was revoked",
	api.ReasonGrantRevoked:     "the grant no longer covered it",
	api.ReasonRule:             "the rules deny it now",
	api.ReasonRulesChanged:     "the rules have changed, and now need another approval",
	api.ReasonEditNeedsMore:    "the edited call reaches files that its card did not show",
	api.ReasonApproverGone:     "someone who approved it may no longer do so",
	api.ReasonPrompted:         "the agent then asked at its own prompt, which is a separate request",
	api.ReasonPaused:           "work was paused",
	api.ReasonSessionStopped:   "a person stopped the agent's session",
	api.ReasonSessionEnded:     "the agent's session ended",
	api.ReasonOwnerHere:        "its owner is back at the keyboard",
	api.ReasonNewTurn:          "the agent has begun another turn",
	api.ReasonCutOff:           "the gate stopped while it ran",
	api.ReasonActionRemoved:    "the action is no longer configured",
	api.ReasonRestored:         "the gate was restored from a backup, and it may have run after that was made",
	api.ReasonNotClaimed:       "the approval was not used in time",
	api.ReasonNoReport:         "the agent never reported back",
	api.ReasonUnknownInitiator: "its initiator is not enrolled",
	api.ReasonNoApprover:       "too few enrolled people may decide it",
	api.ReasonChatNotAllowed:   "its chat is not bound, or not for this project",
	api.ReasonNoSurface:        "there was nowhere to ask",
	api.ReasonDeliveryFailed:   "no card could be shown",
}

// Explain puts a reason that nobody chose into words that can follow a colon.
func Explain(reason api.Reason) string {
	return cmp.Or(explanations[reason], strings.ReplaceAll(string(reason), "_", " "))
}

// OneOf lists alternatives: "Ana, Ben or Cy". Past five it counts the rest.
func OneOf(names []string) string {
	const most = 5
	switch last := len(names) - 1; {
	case last < 0:
		return "nobody"
	case last == 0:
		return names[0]
	case last > most:
		return fmt.Sprintf("%s or %d others", strings.Join(names[:most], ", "), len(names)-most)
	default:
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
}

func sentences(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(part)
	}
	return text.String()
}
