package inbox

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// pause holds all that the person covers: the whole gate, or their projects.
func (in *Inbox) pause(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	_, err := in.core.Keeper.SetPaused(r.Context(), who(session), true)
	return err
}

// resume ends the pause of one project, whose name comes escaped since HTML would alter a raw one.
// With none named, it ends the gate's.
func (in *Inbox) resume(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	caller := who(session)
	if !r.PostForm.Has("project") {
		caller.Guard.Expect = func(dir *approval.Directory) error { return checkGatePaused(dir, session) }
		_, err := in.core.Keeper.SetPaused(r.Context(), caller, false)
		return err
	}
	project, err := url.QueryUnescape(r.PostForm.Get("project"))
	if err != nil {
		return approval.Refuse(api.CodeInvalid, "That names no project. Reload the page.")
	}
	_, err = in.core.Keeper.SetPaused(r.Context(), caller, false, project)
	return err
}

// checkGatePaused keeps a late press of "Resume the gate" from ending every project's own pause.
func checkGatePaused(dir *approval.Directory, session approval.Token) error {
	me, _ := dir.Person(session.Person)
	hasThatButton := !me.Limited() && !me.OnlyReads()
	if hasThatButton && !dir.Pause.On() {
		return approval.Refuse(api.CodeEnded, "The gate is running already. A paused project has a button of its own.")
	}
	return nil
}

// pauseBanner says in a few visible words what is paused, or is empty.
func pauseBanner(dir *approval.Directory) string {
	switch held := dir.ProjectPauses; {
	case dir.Pause.On():
		return "Paused by " + redact.Line(dir.Pause.By)
	case len(held) == 1:
		return "Paused: " + redact.Line(held[0].Project)
	case len(held) > 1:
		return fmt.Sprintf("Paused: %d projects", len(held))
	}
	return ""
}

// pauseNote tells a person what the pause that holds a request means, and who can end it.
func pauseNote(r *approval.Request, dir *approval.Directory, viewer approval.Person) string {
	pause, verb := dir.PauseOf(r.Project), "approved"
	if r.IsQuestion() {
		verb = "answered"
	}
	note := pause.By + " paused " + pause.Subject() + ", so nothing can be " + verb + "."
	switch {
	case viewer.OnlyReads():
		return note
	case dir.Pause.On() && viewer.Limited():
		return note + " " + whoResumesTheGate(dir)
	}
	return note + " Resume it on the Status page."
}

// whoResumesTheGate is for someone who cannot, because they are limited.
func whoResumesTheGate(dir *approval.Directory) string {
	var names []string
	for _, person := range dir.People {
		if !person.Limited() && !person.OnlyReads() {
			names = append(names, person.Name)
		}
	}
	if len(names) == 0 {
		return "It takes an approver with no limit on their projects to resume it, and none is enrolled."
	}
	return "It takes someone with no limit on their projects to resume it: " + approval.OneOf(names) + "."
}

// WhoResumes says who can end the gate's pause.
func (p statusPage) WhoResumes() string { return whoResumesTheGate(p.Directory) }

// Unpaused lists the viewer's projects that have no pause of their own. It is empty if they have no limit.
func (p statusPage) Unpaused() []string {
	return slices.DeleteFunc(slices.Clone(p.Me.Projects), func(project string) bool {
		return slices.ContainsFunc(p.ProjectPauses, func(held approval.Pause) bool { return held.Project == project })
	})
}

// MayResume reports whether the viewer can end the pauses on show.
func (p statusPage) MayResume() bool {
	heldFromAbove := p.Pause.On() && p.Me.Limited()
	return !p.Me.OnlyReads() && !heldFromAbove
}
