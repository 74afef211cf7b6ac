package inbox

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/directory"
)

type peoplePage struct {
	People   []approval.Person
	Me       string
	Services []chat.Kind
}

func (in *Inbox) people(w http.ResponseWriter, _ *http.Request, a admin) error {
	return in.render(w, "people", peoplePage{People: a.dir.People, Me: a.session.Person, Services: services.All()})
}

// personPage is a form about one person, who has no Name if they are yet to be enrolled.
type personPage struct {
	approval.Person
	Version  string
	IsMe     bool
	Limit    limitChoice
	Services []chat.Kind
	Bots     []bot.Standing // those that the gate has reached
}

func (in *Inbox) personForm(template string) adminHandler {
	return func(w http.ResponseWriter, r *http.Request, a admin) error {
		page := personPage{Services: services.All(), Limit: limitChoice{AllMeans: "Also those to come, and requests that name no project."}}
		if template == "person-form" && !r.Form.Has("name") {
			return in.render(w, template, page)
		}
		person, enrolled := a.dir.Person(r.Form.Get("name"))
		if !enrolled {
			return errNotEnrolled()
		}
		bots, err := in.config.Bots(r.Context())
		if err != nil {
			return err
		}
		page.Person, page.Version, page.IsMe = person, personVersion(person), person.Name == a.session.Person
		page.Limit.All, page.Limit.Projects = !person.Limited(), person.Projects
		page.Bots = slices.DeleteFunc(bots, func(b bot.Standing) bool { return b.Username == "" })
		return in.render(w, template, page)
	}
}

func errNotEnrolled() error {
	return approval.Refuse(api.CodeNotFound, "Nobody is enrolled under that name now. The People page lists those who are.")
}

// expectPerson refuses unless the person is as a form showed them. With no version, the name must be free.
func expectPerson(name, version string) func(*approval.Directory) error {
	return func(dir *approval.Directory) error {
		person, enrolled := dir.Person(name)
		switch {
		case version == "" && enrolled:
			return approval.Refuse(api.CodeInvalid, "%s is enrolled already. Change them from the People page, or choose another name.", person.Name)
		case version == "":
			return nil
		case !enrolled:
			return errNotEnrolled()
		case personVersion(person) != version:
			return errChangedMeanwhile(person.Name, describePerson(person.Wire()))
		}
		return nil
	}
}

func describePerson(p api.Person) string {
	parts := []string{words(string(p.Role)), describeLimit(p.Projects)}
	if len(p.Groups) > 0 {
		parts = append(parts, "In "+strings.Join(p.Groups, ", "))
	}
	return strings.Join(append(parts, p.Accounts...), " · ")
}

func (in *Inbox) setPerson(w http.ResponseWriter, r *http.Request, a admin) error {
	name := typedText(r.PostForm, "name")
	expect := expectPerson(name, r.PostForm.Get("version"))
	if err := expect(a.dir); err != nil { // so that the form is read against the person whom it showed
		return err
	}
	shown, _ := a.dir.Person(name)
	change, err := readPersonChange(r.PostForm, shown)
	if err != nil {
		return err
	}
	update, err := in.administer(a, expect).SetPerson(r.Context(), name, change)
	if err != nil {
		return err
	}
	done := outcome{Tab: "people", Title: update.After.Name + " is saved", Summary: describePerson(*update.After), Notes: notesOf(update)}
	if update.Before == nil {
		done.Title, done.Enrolled = update.After.Name+" is enrolled", update.After.Name
	}
	return in.render(w, "outcome", done)
}

func readPersonChange(form url.Values, shown approval.Person) (api.PersonChange, error) {
	change := api.PersonChange{Role: api.Role(form.Get("role"))}
	if change.Role == "" {
		return change, approval.Refuse(api.CodeInvalid, "Choose a role.")
	}
	projects, err := readLimit(form, shown.Projects)
	if err != nil {
		return change, err
	}
	if change.Role == api.RoleAdmin && projects != nil {
		return change, approval.Refuse(api.CodeInvalid,
			"An admin can give anyone any project, so a limit would not hold them. Choose “All projects”, or another role.")
	}
	change.Projects, change.AllProjects = projects, projects == nil

	isSeparator := func(c rune) bool { return c == ',' || c == ';' || unicode.IsSpace(c) }
	groups := strings.FieldsFunc(form.Get("groups"), isSeparator)
	if !slices.Equal(groups, shown.Groups) {
		change.Groups = append([]string{}, groups...) // an empty list, and not nil, leaves them in none
	}

	// An account that stays is left out: naming it would bind its private chat again.
	for _, kind := range services.All() {
		switch id := typedText(form, kind.Service); id {
		case shown.AccountOn(kind.Service).ID:
		case "":
			change.Unpair = append(change.Unpair, kind.Service)
		default:
			change.Accounts = append(change.Accounts, withService(kind.Service, id))
		}
	}
	return change, nil
}

// notesOf says what else a change to a person has changed.
func notesOf(update api.PersonUpdate) []string {
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	for _, c := range update.PrivateChats {
		if c.NoProjects {
			note("Their private chat gets no cards: its own limit has none of their projects. Change it on the Chats page.")
		}
	}
	for _, c := range update.NarrowedChats {
		note("%s, which they bound, now covers only %s.", cmp.Or(c.Title, c.Place), strings.Join(c.Projects, ", "))
	}
	for _, c := range update.UnboundChats {
		note("%s, which they bound, is no longer bound.", cmp.Or(c.Title, c.Place))
	}
	for _, c := range update.KeptChats {
		note("%s, which they bound, stays bound. If they can still read it, take them out of it, or unbind it.", cmp.Or(c.Title, c.Place))
	}
	for _, token := range update.RevokedTokens {
		note("The token or sign-in %s, which they made for %s, is revoked.", token.ID, token.Person)
	}
	for _, code := range update.RevokedCodes {
		note("The %s that they made for %s no longer works.", code.Kind, code.Person)
	}
	for _, token := range update.KeptTokens {
		note("The token %s, which they made for the agent %s, still works. Revoke it if they may have kept it.", token.ID, token.Agent)
	}
	return append(notes, update.Warnings...)
}

func (in *Inbox) removePerson(w http.ResponseWriter, r *http.Request, a admin) error {
	name, version := r.PostForm.Get("name"), r.PostForm.Get("version")
	if version == "" {
		return errUnconfirmed()
	}
	update, err := in.administer(a, expectPerson(name, version)).RemovePerson(r.Context(), name)
	if err != nil {
		return err
	}
	return in.render(w, "outcome", outcome{Tab: "people", Title: update.Before.Name + " is removed", Notes: notesOf(update)})
}

func errUnconfirmed() error {
	return approval.Refuse(api.CodeInvalid, "That was not confirmed. Open it again from its list.")
}

func (in *Inbox) invitePerson(w http.ResponseWriter, r *http.Request, a admin) error {
	standing, err := in.reachedBot(r)
	if err != nil {
		return err
	}
	name := r.PostForm.Get("name")
	// A code enrols its name for all projects, so one made after a removal would undo that and more.
	stillEnrolled := func(dir *approval.Directory) error {
		if _, enrolled := dir.Person(name); !enrolled {
			return errNotEnrolled()
		}
		return nil
	}
	started, err := in.administer(a, stillEnrolled).StartPairing(r.Context(), name, api.PairingTerms{})
	if err != nil {
		return err
	}
	return in.renderPairing(w, standing, started.Code, started.Person)
}

type signInLink struct {
	api.Login
	Minutes int
	Guessed bool // the gate has no public_url, so the link has the address that the admin uses
}

func (in *Inbox) linkPerson(w http.ResponseWriter, r *http.Request, a admin) error {
	used := url.URL{Scheme: "http", Host: r.Host}
	if r.TLS != nil {
		used.Scheme = "https"
	}
	login, err := in.administer(a, nil).StartLogin(r.Context(), r.PostForm.Get("name"), cmp.Or(in.config.PublicURL, used.String()))
	if err != nil {
		return err
	}
	return in.render(w, "sign-in-link", signInLink{Login: login, Minutes: int(directory.LoginLife.Minutes()), Guessed: in.config.PublicURL == ""})
}
