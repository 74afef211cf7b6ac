package inbox

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// tokenRow is a token, or a browser's sign-in, as one row of a list.
type tokenRow struct {
	api.Token
	IsThisBrowser bool
	FromChat      bool // a sign-in by /login, or the token of a chat turn
}

type tokensPage struct{ Tokens, SignIns []tokenRow }

// tokenRows lists agents before people, each by name.
func (in *Inbox) tokenRows(a admin) []tokenRow {
	var rows []tokenRow
	for _, token := range a.dir.WireTokens(in.core.Clock.Now()) {
		stored, _ := a.dir.Token(token.ID)
		rows = append(rows, tokenRow{Token: token, IsThisBrowser: token.ID == a.session.ID, FromChat: !stored.Chat.IsZero()})
	}
	slices.SortStableFunc(rows, func(a, b tokenRow) int {
		return cmp.Or(cmp.Compare(a.Person, b.Person), cmp.Compare(a.Agent, b.Agent), a.CreatedAt.Compare(b.CreatedAt))
	})
	return rows
}

func (in *Inbox) tokens(w http.ResponseWriter, _ *http.Request, a admin) error {
	var page tokensPage
	for _, row := range in.tokenRows(a) {
		if row.Inbox {
			page.SignIns = append(page.SignIns, row)
		} else {
			page.Tokens = append(page.Tokens, row)
		}
	}
	return in.render(w, "tokens", page)
}

type tokenPage struct {
	ForPerson bool
	People    []approval.Person
	Limit     limitChoice
}

func (in *Inbox) tokenForm(w http.ResponseWriter, r *http.Request, a admin) error {
	return in.render(w, "token-form", tokenPage{
		ForPerson: r.Form.Get("for") == "person", People: a.dir.People,
		Limit: limitChoice{AllMeans: "With an owner, all that the owner has."},
	})
}

// createToken answers with the secret, which no later call can show again.
func (in *Inbox) createToken(w http.ResponseWriter, r *http.Request, a admin) error {
	spec, err := readTokenSpec(r.PostForm)
	if err != nil {
		return err
	}
	made, err := in.administer(a, nil).CreateToken(r.Context(), spec)
	if err != nil {
		return err
	}
	return in.render(w, "outcome", outcome{
		Tab: "tokens", Title: "The token for " + cmp.Or(made.Person, made.Agent) + " is made",
		Summary: "Id " + made.ID + " · " + describeLimit(made.Projects), Notes: made.Warnings, Secret: made.Secret,
	})
}

func readTokenSpec(form url.Values) (api.TokenSpec, error) {
	spec := api.TokenSpec{Agent: typedText(form, "agent"), Person: form.Get("person"), Owner: form.Get("owner")}
	switch {
	case spec.Person != "":
		return spec, nil
	case spec.Agent == "":
		return spec, approval.Refuse(api.CodeInvalid, "Say whom the token is for.")
	}
	spec.Guests = form.Get("kind") == "guests"
	spec.Host = form.Get("kind") == "host" || spec.Guests
	if spec.Guests && spec.Owner != "" {
		return spec, approval.Refuse(api.CodeInvalid, "A host with guests has no owner, since each guest decides their own requests. Change one of the two.")
	}
	var err error
	spec.Projects, err = readLimit(form, nil)
	return spec, err
}

func (in *Inbox) confirmRevoke(w http.ResponseWriter, r *http.Request, a admin) error {
	rows := in.tokenRows(a)
	i := slices.IndexFunc(rows, func(row tokenRow) bool { return row.ID == r.Form.Get("id") })
	if i < 0 {
		return approval.Refuse(api.CodeNotFound, "That token has ended already. The Tokens page lists those that work.")
	}
	return in.render(w, "revoke-token", rows[i])
}

func (in *Inbox) revokeToken(w http.ResponseWriter, r *http.Request, a admin) error {
	revoked, err := in.administer(a, nil).RevokeToken(r.Context(), r.PostForm.Get("id"))
	if err != nil {
		return err
	}
	kind := "token"
	if revoked.Inbox {
		kind = "sign-in"
	}
	return in.render(w, "outcome", outcome{Tab: "tokens", Title: "The " + kind + " of " + cmp.Or(revoked.Person, revoked.Agent) + " is revoked"})
}
