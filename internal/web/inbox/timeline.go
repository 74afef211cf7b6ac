package inbox

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/services"
)

// maxSteps bounds a timeline, which a stranger's refused taps can lengthen.
const maxSteps = 200

// step is an audit entry in words. Its texts are not yet visible.
type step struct {
	At                 time.Time
	Event              string
	Title, How, Detail string
}

// timeline takes entries with the newest first, and returns the oldest first.
func timeline(r *approval.Request, entries []api.AuditEntry, dir *approval.Directory, viewer approval.Person) []step {
	var steps []step
	for _, e := range slices.Backward(entries) {
		s := stepOf(e, dir, viewer)
		if e.Event == string(api.StatusDenied) {
			s.Title = card.BadgeOf(r.Wire(dir)).Label // a question is skipped, and a plan sent back
		}
		if e.Event == string(api.StatusDenied) && r.IsQuestion() {
			s.Event = "skipped" // which is not drawn as a refusal
		}
		steps = append(steps, s)
	}
	return steps
}

func stepOf(e api.AuditEntry, dir *approval.Directory, viewer approval.Person) step {
	s := step{At: e.At, Event: e.Event, Title: eventTitle(e), How: actorWords(e), Detail: stepDetail(e)}
	if chat, err := services.Namings().ParsePlace(e.Chat); err == nil {
		s.How += " in " + chatNameFor(viewer, chat, dir)
	}
	return s
}

// stepDetail says why something happened, where its title and its actor do not.
func stepDetail(e api.AuditEntry) string {
	reason := api.Reason(e.Reason)
	switch e.Event {
	case approval.EventDecisionRefused, approval.EventClaimRefused:
		return refusalWords(api.Code(e.Reason))
	case string(api.StatusApproved), string(api.StatusAnswered), string(api.StatusDenied):
		return e.Detail
	case approval.EventEdited:
		return editDetail(e.Detail)
	}
	if reason == "" {
		return e.Detail
	}
	return strings.TrimSpace(card.Capitalised(approval.Explain(reason)) + ". " + e.Detail)
}

// editDetail shortens the record of a long edit, which holds each value before and after.
func editDetail(detail string) string {
	const longest = 600
	short := approval.Shorten(detail, longest)
	if short == detail {
		return detail
	}
	return short + "\nAll of it is in `assent audit`."
}

func eventTitle(e api.AuditEntry) string {
	switched := "Gate"
	if e.Project != "" {
		switched = "Project"
	}
	switch e.Event {
	case approval.EventRequested:
		return "Asked"
	case approval.EventVoted:
		return "Approval counted"
	case approval.EventDecisionRefused:
		return "Refused an attempt"
	case approval.EventCallbackFailing:
		return "Callback keeps failing"
	case approval.EventPaused:
		return switched + " paused"
	case approval.EventResumed:
		return switched + " resumed"
	case string(api.OutcomeUnknown):
		return "Outcome unknown"
	}
	return words(e.Event)
}

// actorWords leads with the enrolled name, since anyone can choose their own label.
func actorWords(e api.AuditEntry) string {
	text := ""
	if name := cmp.Or(e.Person, e.Actor); name != "" {
		text = " by " + name
	}
	if e.Person != "" && e.Actor != "" && e.Actor != e.Person {
		text += " (" + e.Actor + ")"
	}
	switch {
	case e.Surface == "":
	case e.Surface == approval.SurfaceSandbox && e.Person == "":
		text += " to run inside the sandbox"
	default:
		text += " via " + e.Surface
	}
	return text
}

func refusalWords(code api.Code) string {
	switch code {
	case approval.CodeNotEnrolled:
		return "They are not enrolled."
	case api.CodeNotYours:
		return "It was not theirs to decide."
	case api.CodeEnded:
		return "It had already ended."
	case api.CodeEdited:
		return "The call had been edited since they were shown it."
	case api.CodeInvalid:
		return "Their edit or answer was not accepted."
	case api.CodeCallerAway:
		return "The agent had not reconnected."
	case api.CodeArgsMismatch:
		return "The arguments were not those that were approved."
	}
	return words(string(code)) + "."
}
