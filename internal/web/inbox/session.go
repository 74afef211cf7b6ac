package inbox

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/util/secret"
)

// keyHeader carries the half of a session that the page keeps in its origin's storage. A browser
// sends the cookie to every port of the host, and an agent can listen on one.
const keyHeader = "Assent-Key"

// stampHeader carries the stamp that a page puts on each write. See directory.NewStamp.
const stampHeader = "Assent-Stamp"

// LoginLink is the address that offers to spend a code from directory.StartLogin. The code is in the
// fragment, which a browser sends to no server and puts in no Referer.
func LoginLink(baseURL, code string) string { return baseURL + directory.LoginPath(code) }

// cookieName differs by port, so that signing in to one gate does not sign out of another.
func cookieName(r *http.Request) string { return "assent_" + secret.Hash(r.Host)[:8] }

// setCookie names no path, so the browser limits it to /inbox/private under any proxy's prefix.
func (in *Inbox) setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	origin := strings.ToLower(r.Header.Get("Origin"))
	behindTLS := strings.HasPrefix(strings.ToLower(in.config.PublicURL), "https:")
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: value, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(origin, "https:") || behindTLS && !strings.HasPrefix(origin, "http:"),
	})
}

func writeText(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text)
}

func (in *Inbox) stamp(w http.ResponseWriter, _ *http.Request) {
	writeText(w, in.core.Keeper.NewStamp(in.core.Node.ID()))
}

// spendStamp lets a request with no stamp pass. A stamp protects the page that sent it, and nobody
// else can take it out of a sealed call.
func (in *Inbox) spendStamp(r *http.Request) error {
	stamp := r.Header.Get(stampHeader)
	if stamp == "" || r.Method != http.MethodPost {
		return nil
	}
	return in.core.Keeper.SpendStamp(r.Context(), stamp)
}

// describeLink answers with the name that a link would sign in, and spends nothing.
func (in *Inbox) describeLink(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(r); err != nil {
		return err
	}
	name, err := in.core.Keeper.LoginName(r.Context(), r.PostForm.Get("code"))
	if err != nil {
		return err
	}
	writeText(w, name)
	return nil
}

func (in *Inbox) signIn(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(r); err != nil {
		return err
	}
	code := r.PostForm.Get("code")
	// The code is checked first, so that a stranger cannot fill the database with stamps.
	if _, err := in.core.Keeper.LoginName(r.Context(), code); err != nil {
		return err
	}
	if err := in.spendStamp(r); err != nil {
		return err
	}
	secrets, err := in.core.Keeper.SignIn(r.Context(), code)
	if err != nil {
		return err
	}
	in.setCookie(w, r, secrets.Cookie, int(directory.SessionLife.Seconds()))
	writeText(w, secrets.Key)
	return nil
}

func (in *Inbox) signOut(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	if err := in.core.Keeper.SignOut(r.Context(), session); err != nil {
		return err
	}
	in.setCookie(w, r, "", -1)
	return nil
}

// session tries each cookie of the name, since a page on another port can add one.
func (in *Inbox) session(r *http.Request) (approval.Token, error) {
	for _, cookie := range r.CookiesNamed(cookieName(r)) {
		token, found, err := in.core.Keeper.Session(r.Context(), directory.SessionSecrets{Cookie: cookie.Value, Key: r.Header.Get(keyHeader)})
		if err != nil {
			return approval.Token{}, err
		}
		if found {
			return token, nil
		}
	}
	return approval.Token{}, approval.Refuse(api.CodeUnauthorized, "You are not signed in. Send /login in your private chat with the bot, or get a link with `assent login NAME`.")
}

func who(session approval.Token) directory.Caller {
	return directory.Caller{TokenID: session.ID, Surface: approval.SurfaceDesktop}
}

// view is what a session may read.
func (in *Inbox) view(session approval.Token) query.View { return in.core.Views.For(session) }

// viewer returns a session's person as they are now, and as much of the directory as they may know of.
func (in *Inbox) viewer(ctx context.Context, session approval.Token) (approval.Person, *approval.Directory, error) {
	dir, err := in.view(session).Directory(ctx)
	if err != nil {
		return approval.Person{}, nil, err
	}
	me, _ := dir.Person(session.Person)
	return me, dir, nil
}
