package inbox

import (
	"net/http"
	"net/url"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/services"
)

func (in *Inbox) chats(w http.ResponseWriter, _ *http.Request, a admin) error {
	return in.render(w, "chats", boundChats(a.dir))
}

// chatPage is a form about one chat, which has no Version if it is yet to be bound.
type chatPage struct {
	chatRow
	Version  string
	Limit    limitChoice
	Services []chat.Kind
}

func (in *Inbox) chatForm(template string) adminHandler {
	return func(w http.ResponseWriter, r *http.Request, a admin) error {
		page := chatPage{Services: services.All(), Limit: limitChoice{AllMeans: "Everyone in the chat can read the cards of every project."}}
		if template == "chat-form" && !r.Form.Has("chat") {
			return in.render(w, template, page)
		}
		place, err := readPlace(r.Form)
		if err != nil {
			return err
		}
		stored, _ := a.dir.Chat(place)
		if !stored.Bound {
			return errNotBound()
		}
		page.chatRow, page.Version = chatRowOf(stored, a.dir), chatVersion(stored)
		page.Limit.All, page.Limit.Projects = len(stored.Projects) == 0, stored.Projects
		if page.Holder != "" {
			page.Limit.AllMeans = "All that " + page.Holder + " has, now and later."
		}
		return in.render(w, template, page)
	}
}

func errNotBound() error {
	return approval.Refuse(api.CodeNotFound, "That chat is not bound now. The Chats page lists those that are.")
}

// readPlace reads a bound chat as a page names it, or a new one as an admin typed it.
func readPlace(form url.Values) (approval.Place, error) {
	if form.Has("chat") {
		return services.Namings().ParsePlace(form.Get("chat"))
	}
	written := withService(form.Get("service"), typedText(form, "id"))
	if topic := typedText(form, "topic"); topic != "" {
		written += ":" + topic
	}
	place, err := services.Namings().ParsePlace(written)
	if err != nil {
		return place, approval.Refuse(api.CodeInvalid, "That is no chat's id: %s. Send /status in the chat to see its id and topic.", err)
	}
	return place, nil
}

// expectChat refuses unless the binding is as a form showed it. With no version, there must be none.
func expectChat(place approval.Place, version string) func(*approval.Directory) error {
	return func(dir *approval.Directory) error {
		stored, _ := dir.Chat(place)
		switch {
		case version == "" && stored.Bound:
			return approval.Refuse(api.CodeInvalid, "That chat is bound already (%s). Change it from the Chats page.", describeChat(dir.WireChat(stored)))
		case version == "":
			return nil
		case !stored.Bound:
			return errNotBound()
		case chatVersion(stored) != version:
			return errChangedMeanwhile("this chat", describeChat(dir.WireChat(stored)))
		}
		return nil
	}
}

func describeChat(c api.Chat) string {
	text := describeLimit(c.Projects)
	if c.NoProjects {
		text = "No project, since " + c.Title + " has none of those in its limit"
	}
	if c.Brief {
		text += " · Brief"
	}
	return text
}

func (in *Inbox) bindChat(w http.ResponseWriter, r *http.Request, a admin) error {
	place, err := readPlace(r.PostForm)
	if err != nil {
		return err
	}
	stored, _ := a.dir.Chat(place)
	projects, err := readLimit(r.PostForm, stored.Projects)
	if err != nil {
		return err
	}
	binding := api.ChatBinding{Place: place.String(), Projects: projects, Brief: r.PostForm.Has("brief")}
	bound, err := in.administer(a, expectChat(place, r.PostForm.Get("version"))).AddChat(r.Context(), binding)
	if err != nil {
		return err
	}
	return in.render(w, "outcome", outcome{
		Tab: "chats", Title: chatName(place, a.dir) + " is bound", Summary: describeChat(bound.Chat), Notes: bound.Warnings,
	})
}

func (in *Inbox) unbindChat(w http.ResponseWriter, r *http.Request, a admin) error {
	version := r.PostForm.Get("version")
	if version == "" {
		return errUnconfirmed()
	}
	place, err := readPlace(r.PostForm)
	if err != nil {
		return err
	}
	ended, err := in.administer(a, expectChat(place, version)).RemoveChat(r.Context(), place.String())
	if err != nil {
		return err
	}
	done := outcome{Tab: "chats", Title: chatName(place, a.dir) + " is no longer bound"}
	for _, topic := range ended {
		if topic.Place != place.String() {
			done.Notes = append(done.Notes, "Its topic "+topic.Place+" is unbound with it.")
		}
	}
	return in.render(w, "outcome", done)
}
