package inbox

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/redact"
)

func (in *Inbox) adminRoutes() {
	in.handleAdmin("GET /admin/people", in.people)
	in.handleAdmin("GET /admin/person", in.personForm("person-form"))
	in.handleAdmin("POST /admin/person", in.setPerson)
	in.handleAdmin("GET /admin/remove", in.personForm("remove-person"))
	in.handleAdmin("POST /admin/remove", in.removePerson)
	in.handleAdmin("POST /admin/pair/{service}", in.invitePerson)
	in.handleAdmin("POST /admin/login", in.linkPerson)

	in.handleAdmin("GET /admin/chats", in.chats)
	in.handleAdmin("GET /admin/chat", in.chatForm("chat-form"))
	in.handleAdmin("POST /admin/chat", in.bindChat)
	in.handleAdmin("GET /admin/unbind", in.chatForm("unbind-chat"))
	in.handleAdmin("POST /admin/unbind", in.unbindChat)

	in.handleAdmin("GET /admin/tokens", in.tokens)
	in.handleAdmin("GET /admin/token", in.tokenForm)
	in.handleAdmin("POST /admin/token", in.createToken)
	in.handleAdmin("GET /admin/revoke", in.confirmRevoke)
	in.handleAdmin("POST /admin/revoke", in.revokeToken)
}

// admin is a signed-in admin, with the whole directory as their call found it.
type admin struct {
	session approval.Token
	dir     *approval.Directory
}

type adminHandler func(w http.ResponseWriter, r *http.Request, a admin) error

// handleAdmin adds a route that refuses anyone but an admin before it reads what they sent.
func (in *Inbox) handleAdmin(pattern string, handle adminHandler) {
	in.Handle(pattern, func(w http.ResponseWriter, r *http.Request, session approval.Token) error {
		dir, err := in.view(session).AdminDirectory(r.Context())
		if err != nil {
			return err
		}
		return handle(w, r, admin{session: session, dir: dir})
	})
}

// administer makes changes under the admin's name. Expect, unless it is nil, is checked in the
// transaction of each, so that no other admin's change can fall between the two.
func (in *Inbox) administer(a admin, expect func(*approval.Directory) error) directory.Administration {
	caller := who(a.session)
	caller.Guard.Expect = expect
	return in.core.Keeper.Administer(caller, services.Namings())
}

// outcome takes the place of a form whose change has been made. Its texts are not yet visible.
type outcome struct {
	Tab            string // the list that it leads back to
	Title, Summary string
	Notes          []string // what else changed, and what may be a mistake
	Secret         string   // a new token
	Enrolled       string   // someone new, who has yet to be let in
}

func errChangedMeanwhile(what, now string) error {
	return approval.Refuse(api.CodeEdited, "Nothing was saved: %s changed after you opened this page. Now: %s. Press Start again to work from that.", what, now)
}

// limitChoice is the part of a form that chooses between all projects and some.
type limitChoice struct {
	All      bool // neither this nor Projects is set for something new, so that the admin must choose
	Projects []string
	AllMeans string
}

// readLimit returns nil only if all projects were chosen in so many words. Stored is the limit that
// the form started with, whose names it showed as visible lines.
func readLimit(form url.Values, stored []string) ([]string, error) {
	var projects []string
	for line := range strings.Lines(form.Get("projects")) {
		typed := strings.TrimSpace(line)
		kept := slices.IndexFunc(stored, func(project string) bool { return strings.TrimSpace(redact.Line(project)) == typed })
		switch {
		case typed == "":
		case kept >= 0:
			projects = append(projects, stored[kept])
		case strings.ContainsAny(typed, ",;\t"):
			return nil, approval.Refuse(api.CodeInvalid,
				"%.64q could be one project or several. Put each on a line of its own. If that is one name, set it with the command line.", typed)
		default:
			projects = append(projects, typed)
		}
	}
	switch choice := form.Get("limit"); {
	case choice == "all" && len(projects) == 0:
		return nil, nil
	case choice == "some" && len(projects) > 0:
		return projects, nil
	case choice == "some":
		return nil, approval.Refuse(api.CodeInvalid, "No project is named. Name at least one, or choose “All projects”.")
	}
	return nil, approval.Refuse(api.CodeInvalid, "Choose either “All projects”, or “Only these” with their names.")
}

// typedText is a one-line field, without the spaces that come with pasting.
func typedText(form url.Values, name string) string { return strings.TrimSpace(form.Get(name)) }

// withService writes an id as SERVICE:ID, whether or not it was typed so.
func withService(service, id string) string {
	return service + ":" + strings.TrimPrefix(id, service+":")
}
