package inbox

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
)

const headlineWidth = 160

// summary is a request as one row of a list.
type summary struct {
	api.Request
	Headline string // already visible
	Mine     bool   // it waits for this person
}

func summarise(r api.Request, session approval.Token) summary {
	headline, _ := card.Headline(r, headlineWidth)
	voted := slices.ContainsFunc(r.Votes, func(v api.Vote) bool { return v.Person == session.Person && !v.AskedAgain })
	s := summary{Request: r, Headline: headline, Mine: slices.Contains(r.Approvers, session.Person) && !voted}
	if s.IsProse() { // where the end of a line means no more than a space
		s.Headline = strings.TrimLeft(strings.ReplaceAll(headline, "⟨LF⟩", " "), "# ")
	}
	return s
}

// Source is who made the request, and where.
func (s summary) Source() card.Source { return card.SourceOf(s.Request) }

// NeedsTool reports whether the headline means little without the tool's name.
func (s summary) NeedsTool() bool {
	if s.IsProse() {
		return false
	}
	return s.Kind == api.KindStaged || card.HeadlineNeedsTool(s.Tool)
}

// IsProse reports whether the headline is words, and not code.
func (s summary) IsProse() bool { return s.Kind == api.KindQuestion || s.IsPlan() }

// Sort names what is asked for, unless it is an ordinary call.
func (s summary) Sort() string {
	switch {
	case s.TurnEnded:
		return "Finished"
	case s.Kind == api.KindQuestion:
		return "Question"
	case s.Kind == api.KindStaged:
		return "Proposal"
	case s.IsPlan():
		return "Plan"
	}
	return ""
}

// Original is the headline of the agent's own call, if a person edited it. It is already visible.
func (s summary) Original() string {
	if len(s.Edit) == 0 {
		return ""
	}
	asked := s.Request
	asked.Args = s.OriginalArgs
	headline, _ := card.Headline(asked, headlineWidth)
	return headline
}

// Reply is the start of a question's answer.
func (s summary) Reply() string { return approval.Shorten(strings.Join(s.Answer, ", "), headlineWidth) }

// detail is a request as one person sees it, with what they can do about it.
type detail struct {
	api.Request
	Arguments *part // nil when only the state is wanted
	Cards     []chatCard
	Timeline  []step
	Earlier   bool // the timeline has lost its oldest steps

	MayDecide, MayApprove, MayStop, Stopped bool
	MayAnswer, MayEdit, MayResume           bool
	AlwaysScope                             string // what "Always" covers, if it is on offer to this person
	AlwaysMeans                             string
	SessionMeans                            string // what "For this session" covers, if it is on offer to this person
	Obstacle                                string // why they cannot approve
	Paused                                  string // what a pause means for the request, if one holds it
}

// IsQuestion reports whether the request asks for words, and not for leave to run anything.
func (d detail) IsQuestion() bool { return d.Kind == api.KindQuestion }

// Chose reports whether a choice is part of the answer.
func (d detail) Chose(choice string) bool { return slices.Contains(d.Answer, choice) }

// textBox is the one box below a request. It takes a comment, or a question's typed answer.
type textBox struct {
	Noun, Prompt string
	Limit        int // in characters
}

// Box has no Prompt if there is nothing to type.
func (d detail) Box() textBox {
	switch {
	case d.IsPlan():
		return textBox{"comment", "Comment, or what should change", approval.MaxComment}
	case !d.IsQuestion():
		return textBox{"comment", "Comment for the agent (optional)", approval.MaxComment}
	case d.TurnEnded:
		return textBox{"instruction", "Its next instruction", api.MaxAnswer}
	case len(d.Choices) == 0:
		return textBox{"answer", "Your answer", api.MaxAnswer}
	case d.Other:
		return textBox{"answer", "Or type an answer of your own", api.MaxAnswer}
	}
	return textBox{}
}

type chatCard struct{ Chat, State string }

func (in *Inbox) request(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	ctx := r.Context()
	request, err := in.view(session).Request(ctx, r.PathValue("id"))
	if err != nil {
		return err
	}
	me, dir, err := in.viewer(ctx, session)
	if err != nil {
		return err
	}
	d := detail{Request: request.Wire(dir)}
	d.offer(request, dir, me)
	if !r.Form.Has("state") {
		d.Arguments = partOf(d.Request, 1)
	}
	d.Cards, err = chatCards(ctx, in.view(session), request, dir, me)
	if err != nil {
		return err
	}
	entries, earlier, err := in.view(session).Audit(ctx, store.AuditFilter{RequestID: request.ID, Related: true, Page: store.Page{Limit: maxSteps}})
	if err != nil {
		return err
	}
	d.Timeline, d.Earlier = timeline(request, entries, dir, me), earlier != 0
	return in.render(w, "request", d)
}

// offer only chooses the buttons. The gate authorises each press afresh.
func (d *detail) offer(r *approval.Request, dir *approval.Directory, person approval.Person) {
	_, d.Stopped = dir.Stop(r.Agent, r.Session, r.Project)
	d.MayResume = d.Stopped && !person.OnlyReads()
	if !r.Pending() {
		return
	}
	d.MayDecide = r.MayDecide(person)
	d.MayStop = d.MayDecide && r.Session != ""
	pause := dir.PauseOf(r.Project)
	if pause.On() {
		d.Paused = pauseNote(r, dir, person)
	}
	if r.IsQuestion() {
		d.offerAnswer(pause, person)
		return
	}
	d.MayEdit = d.MayDecide && r.Editable && !pause.On() && string(r.Args) != "{}"
	switch {
	case !d.MayDecide:
		d.Obstacle = only(d.Approvers) + " can decide this request: " + whyNot(r, person) + "."
	case r.HasVoted(person) && !r.MustVoteAgain(person) && !r.Carried(dir):
		d.Obstacle = "Your approval is counted."
	case pause.On(): // which d.Paused explains
	default:
		d.MayApprove = true
		if r.MayGrant(person) {
			d.SessionMeans = d.ForSession
		}
		if r.Grantable() && r.MayGrant(person) {
			d.AlwaysScope, d.AlwaysMeans = r.Scope.Label(), scopeWords(r.Scope.Kind)
		}
	}
}

func (d *detail) offerAnswer(pause approval.Pause, person approval.Person) {
	switch {
	case person.OnlyReads():
		d.Obstacle = only(d.Approvers) + " can answer: " + auditorsReason + "."
	case !d.MayDecide:
		d.Obstacle = only(d.Approvers) + " can answer."
	default:
		d.MayAnswer = !pause.On()
	}
}

// only starts a sentence about who alone can do something.
func only(names []string) string {
	if len(names) == 0 {
		return "Nobody"
	}
	return "Only " + approval.OneOf(names)
}

func scopeWords(kind approval.ScopeKind) string {
	switch kind {
	case approval.ScopeCommand:
		return "this exact command in this folder"
	case approval.ScopeCall:
		return "this tool with these exact arguments"
	case approval.ScopeFiles:
		return "this tool on any file inside this folder"
	case approval.ScopeFile:
		return "this tool on this one file"
	case approval.ScopeHost:
		return "this tool on any address of this host"
	}
	return "this tool with any arguments"
}

const auditorsReason = "you are an auditor, and only read"

func whyNot(r *approval.Request, person approval.Person) string {
	switch {
	case person.OnlyReads():
		return auditorsReason
	case r.Initiator == person.Name && slices.ContainsFunc(r.Requirements, func(q approval.Requirement) bool { return q.ExcludeInitiator }):
		return "its rule leaves out the person who asked"
	case slices.ContainsFunc(r.Requirements, func(q approval.Requirement) bool { return len(q.Approvers) > 0 }):
		return "its rule names who approves"
	}
	return "it belongs to the person who asked"
}

func chatCards(ctx context.Context, view query.View, r *approval.Request, dir *approval.Directory, viewer approval.Person) ([]chatCard, error) {
	cards, err := view.Cards(ctx, r)
	var shown []chatCard
	for _, c := range cards {
		state := ""
		switch {
		case c.Moved:
			continue
		case c.Failure != "":
			state = "not delivered"
		case c.MessageID == "" && c.Shown >= c.Wanted:
			continue // no longer needed
		case c.MessageID == "":
			state = "sending"
		case c.Brief:
			state = "brief"
		}
		shown = append(shown, chatCard{chatNameFor(viewer, c.Chat, dir), state})
	}
	return shown, err
}

func (in *Inbox) row(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	request, err := in.view(session).Request(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return in.render(w, "row", summarise(in.core.Wire(request), session))
}

func (in *Inbox) decide(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	_, err := in.core.Gate.Decide(r.Context(), gate.Ballot{
		RequestID: r.PathValue("id"), Who: who(session),
		Decision: api.Decision(r.PostForm.Get("decision")), Comment: r.PostForm.Get("comment"), Stop: r.PostForm.Has("stop"),
		Change: api.Edit{Revision: shownRevision(r)},
	})
	return err
}
